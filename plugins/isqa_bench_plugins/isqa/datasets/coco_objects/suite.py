"""The `coco-objects` suite."""

import hashlib
import json
import os
import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from isqa_bench import DETECTORS, InputError, Sample, Source
from isqa_bench.kit import content_digests, photo_fingerprints, photos_seen_by
from isqa_bench_plugins.isqa.tokens import tokenize

from ..vqa.coco import BoxOptions, find_instances, read_instances
from ..vqa.nouns import noun
from ..vqa.objects import Annotated, Box
from ..vqa.photo_suite import SIZE, PhotoSuite, unreadable
from .questions import ANSWERS, KINDS, Question, Scene, Set, question_sets

_DEFAULT_DETECTOR = "dino-rcnn"


class CocoObjects(PhotoSuite):
    """The questions depend on the annotations alone. The seed orders them."""

    choices = ANSWERS

    def __init__(
        self,
        source: Source,
        skip_unreadable: bool,
        kinds: list[str] | str | None,
        unseen_by: str | None,
        box_frame: str | None,
        unlabelled: str,
    ) -> None:
        if source.data is None:
            raise InputError(
                "coco-objects needs --data: a COCO folder, or a file of boxes in COCO's format."
            )
        wanted = [kinds] if isinstance(kinds, str) else kinds or [*KINDS]
        for each in (each for each in wanted if each not in KINDS):
            raise InputError(f"suite.kinds: {each!r} is not one of {', '.join(KINDS)}.")
        file, self.split = find_instances(source.data, source.split)
        photos, notes = read_instances(file, BoxOptions(box_frame, unlabelled, "suite."))
        if seen := photos_seen_by(unseen_by):
            contents = content_digests(each.file for each in photos)
            known = {e for e, own in contents.items() if seen & photo_fingerprints(own, e.name)}
            photos = [each for each in photos if each.file not in known]
        self._photos = {each.coco_id or "": each for each in photos}
        missing = [each.file for each in photos if not os.path.isfile(each.file)]
        if missing and len(missing) == len(photos):
            raise InputError(
                f"{file}: none of its {len(photos):,} photos was found, such as {missing[0].name}. "
                "Put them beside this file, or in a folder named images there."
            )
        if missing and not skip_unreadable:
            raise unreadable([f"{e}: {file.name} lists it, and it is missing." for e in missing])
        self._scenes = {id: _scene(id, each) for id, each in self._photos.items()}
        found = question_sets([*self._scenes.values()], random.Random(0))
        sets = _evened({kind: found[kind] for kind in KINDS if kind in wanted and found[kind]})
        if not sets:
            raise InputError(
                f"{file}: its boxes allow no balanced question. Each needs photos that answer it "
                "differently, with objects that are not tiny."
            )
        self._sets = [[[*map(_sample, each)] for each in own] for own in sets.values()]
        samples = [sample for own in self._sets for each in own for sample in each]
        super().__init__(sorted(samples, key=lambda each: each.id), source.seed, skip_unreadable)
        counts = ", ".join(f"{sum(map(len, own)):,} on {kind}" for kind, own in sets.items())
        self.notes += [*notes, f"Generated {len(samples):,} questions from the boxes: {counts}."]
        if absent := [kind for kind in wanted if kind not in sets]:
            self.notes.append(f"The boxes allow no balanced question on {' or '.join(absent)}.")
        self._note_unknown_classes()

    def _note_unknown_classes(self) -> None:
        known = {(*tokenize(e),) for e in DETECTORS.component(_DEFAULT_DETECTOR).params["classes"]}
        classes = sorted({kind for each in self._scenes.values() for kind in each.by_kind})
        if unknown := [
            e for e in classes if not known & {(*tokenize(form),) for form in (e, noun(e).one)}
        ]:
            self.notes.append(
                f"{len(unknown)} of the {len(classes)} classes, such as {unknown[0]!r}, are not "
                "COCO's, so the default receiver, mcan-dino, can only guess about them. blip can "
                "answer, and so can dino-rcnn and mcan-dino once trained on your photos."
            )

    @cached_property
    def digest(self) -> str:
        boxes = json.dumps([each.relevant for each in self._samples])
        return hashlib.sha256(f"{super().digest}/{boxes}".encode()).hexdigest()

    @property
    def offers(self) -> dict[str, list[str]]:
        """For the parameters of a player that trains on it."""
        words = {word for each in self._samples for word in tokenize(each.question)}
        return {"answers": [*ANSWERS], "words": sorted(words)}

    def objects(
        self, image_ids: Sequence[str], path: Path | None
    ) -> dict[str, list[tuple[str, Box]]]:
        if path:
            raise InputError("coco-objects has its own boxes, and takes no --boxes.")
        placed = {id: self._photos[id].on_canvas(SIZE) for id in image_ids}
        return {id: [(each.kind, each.box) for each in things] for id, things in placed.items()}

    def _ordered(self) -> list[Sample]:
        """The kinds take turns, a set at a time, so any first part is balanced too."""
        placed = []
        for own in self._sets:
            count = 0
            for each in sorted(own, key=lambda each: self._lot(each[0])):
                placed.append((count, each))
                count += len(each)
        return [*chain.from_iterable(each for _, each in sorted(placed, key=lambda e: e[0]))]

    def _file(self, image_id: str) -> Path:
        return self._photos[image_id].file


def _scene(id: str, photo: Annotated) -> Scene:
    things = photo.things
    with suppress(Exception):  # a photo that does not open is named, if it is to be played
        things = photo.on_canvas(1)
    return Scene(id, things, photo.crowds)


def _evened(sets: Mapping[str, Sequence[Set]]) -> dict[str, list[Set]]:
    """No kind has over a fifth more than the smallest, so none is under a sixth of all."""
    most = 1.2 * min((sum(map(len, own)) for own in sets.values()), default=0)
    kept: dict[str, list[Set]] = {kind: [] for kind in sets}
    for kind, own in sets.items():
        count = 0
        for each in own:
            if count and count + len(each) > most:
                break
            kept[kind].append(each)
            count += len(each)
    return kept


def _sample(question: Question) -> Sample:
    image, boxes = question.scene.id, ([round(SIZE * e) for e in box] for box in question.boxes)
    return Sample(
        id=hashlib.sha256(json.dumps([image, question.text]).encode()).hexdigest()[:16],
        image_id=image,
        question=question.text,
        answers=(question.answer,),
        answer_type=question.kind,
        relevant=tuple((left, top, right, bottom) for left, top, right, bottom in boxes),
        match="fair",
    )
