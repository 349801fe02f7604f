"""The page that steps through games. It holds all that it shows, and loads nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from ..games.isqa.episode import Episode, Turn
from ..games.isqa.records import from_record
from ..games.isqa.rules import BOX_COST
from ..kit.accuracy import vqa_accuracy
from ..store.finished import FinishedRun, title_of
from .comparison import rule_notices
from .pages import data_url, page
from .picture import ADDED_COLOUR

_RIGHT = 0.5  # of the VQA accuracy: the one answer, or that of at least two people in ten


def viewer_page(
    runs: Sequence[FinishedRun], ids: Sequence[str], image: Callable[[str], Image.Image] | None
) -> str:
    games = [_game([from_record(run.records[id]) for run in runs]) for id in ids]
    names = dict.fromkeys(game["image"] for game in games) if image else {}
    return page(
        "viewer.html",
        suite=runs[0].data,
        notices=rule_notices(runs),
        content={
            "runs": [title_of(run.result) for run in runs],
            "images": [
                [name, data_url(image(name), "WEBP", quality=85)] for name in names if image
            ],
            "games": games,
        },
    )


def _game(episodes: Sequence[Episode]) -> dict[str, Any]:
    sample = episodes[0].sample
    return {
        "id": sample.id,
        "image": sample.image_id,
        "size": episodes[0].size,
        "question": sample.question,
        "truth": Counter(sample.answers).most_common(),
        "plays": [[_turn(turn, episode) for turn in episode.turns] for episode in episodes],
    }


def _turn(turn: Turn, episode: Episode) -> dict[str, Any]:
    pixels, ink = turn.delivered
    levels = np.zeros(episode.size, np.uint8)
    levels.flat[pixels] = ink
    layer = Image.fromarray(levels)
    layer.putpalette(bytes(each for level in range(256) for each in (*ADDED_COLOUR, level)), "RGBA")
    truth = episode.sample.answers
    return {
        "ink": data_url(layer, "PNG"),
        "pixels": len(turn.pixels),
        "boxes": turn.boxes,
        "cost": len(turn.pixels) + BOX_COST * len(turn.boxes),
        "answer": turn.answer,
        "right": vqa_accuracy(turn.answer, truth) > _RIGHT if truth else None,
    }
