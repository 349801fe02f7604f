"""The page that steps through games. It holds all that it shows, and loads nothing."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.reports.pages import data_url, page
from isqa_bench.reports.selection import Selection

from ..episode import Episode, Turn
from ..records import from_record
from ..rules import BOX_COST
from .frames import ADDED_COLOUR

_RIGHT = 0.5  # of the VQA accuracy: the one answer, or that of at least two people in ten


def viewer_page(chosen: Selection, image: Callable[[str], Image.Image] | None) -> str:
    games = []
    places: dict[str, int] = {}  # an image goes by its place, since its name may be a path
    for id in chosen.ids:
        records = (run.records.get(id) for run in chosen.runs)
        episodes = [from_record(record) if record else None for record in records]
        first = next(filter(None, episodes))
        games.append(
            {
                "id": chosen.shown_id(id),
                "image": places.setdefault(first.sample.image_id, len(places)),
                "size": first.size,
                "question": first.sample.question,
                "truth": Counter(first.sample.answers).most_common(),
                "plays": [each and [_turn(turn, each) for turn in each.turns] for each in episodes],
            }
        )
    images = [data_url(image(name), "WEBP", quality=85) for name in places] if image else []
    return page(
        "viewer.html",
        __package__,
        suite=chosen.runs[0].data,
        notices=chosen.notices,
        content={"runs": chosen.titles, "images": images, "games": games},
    )


def _turn(turn: Turn, episode: Episode) -> dict[str, Any]:
    pixels, ink = turn.delivered
    levels = np.zeros(episode.size, np.uint8)
    levels.flat[pixels] = ink
    layer = Image.fromarray(levels)
    layer.putpalette(bytes(each for level in range(256) for each in (*ADDED_COLOUR, level)), "RGBA")
    sample = episode.sample
    return {
        "ink": data_url(layer, "PNG"),
        "pixels": len(turn.pixels),
        "boxes": turn.boxes,
        "cost": len(turn.pixels) + BOX_COST * len(turn.boxes),
        "answer": turn.answer,
        "right": answer_accuracy(turn.answer, sample) > _RIGHT if sample.answers else None,
    }
