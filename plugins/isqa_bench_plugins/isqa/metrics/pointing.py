"""Whether a feedback points at what the answer rests on."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from isqa_bench import Episode

if TYPE_CHECKING:
    from pandas import DataFrame


class Pointing:
    """Of the games that have a box and a true box, and so no mean over all."""

    undefined = "no game has both a requested box and a true one"

    def measure(self, episodes: Sequence[Episode]) -> list[dict[str, float | str]]:
        return [
            {
                "value": 100 * _on_target(each),
                "counts": bool(each.turns[0].boxes and each.sample.relevant),
                "group": each.sample.answer_type,
            }
            for each in episodes
        ]

    def reduce(self, rows: "DataFrame") -> float:
        counted = rows["value"][rows["counts"]]
        return float(counted.mean()) if len(counted) else math.nan


def _on_target(episode: Episode) -> bool:
    """Whether the centre of the first request's heaviest box lies in a true box."""
    if not (boxes := episode.turns[0].boxes):
        return False
    heaviest = max(boxes, key=lambda box: box[4])
    x, y = ((heaviest[axis] + heaviest[axis + 2]) / 2 for axis in (0, 1))
    return any(box[0] <= x <= box[2] and box[1] <= y <= box[3] for box in episode.sample.relevant)
