"""The questions of `coco-objects`, asked of the photos that a recipe learns from."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from isqa_bench_plugins.isqa.datasets.coco_objects.questions import Scene, question_sets
from isqa_bench_plugins.isqa.datasets.vqa.objects import Box, Thing

from .album import Photo


@dataclass(frozen=True)
class Asked:
    """`relevant` is in the canvas's pixels."""

    photo: Photo
    text: str
    answers: tuple[str, ...]
    relevant: tuple[Thing, ...] = ()


def generated(photos: Sequence[Photo], side: int, rng: random.Random) -> dict[str, list[Asked]]:
    """By kind, and balanced as the suite's are. Another `rng` gives other questions."""
    scenes = {
        Scene(
            each.id, [replace(e, box=_scaled(e.box, 1 / side)) for e in each.things], each.crowds
        ): each
        for each in photos
    }
    return {
        kind: [
            Asked(
                scenes[e.scene],
                e.text,
                (e.answer,),
                tuple(Thing("", _scaled(b, side)) for b in e.boxes),
            )
            for some in sets
            for e in some
        ]
        for kind, sets in question_sets([*scenes], rng).items()
        if sets
    }


def human(photos: Sequence[Photo]) -> list[Asked]:
    return [Asked(photo, e.question, e.answers) for photo in photos for e in photo.samples]


def _scaled(box: Box, factor: float) -> Box:
    left, top, right, bottom = (factor * each for each in box)
    return left, top, right, bottom
