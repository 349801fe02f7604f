"""Metrics of the requested boxes: where they point, how large they are, and what ink they get."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from isqa_bench import Episode
from isqa_bench.kit import QuestionEpisode, require_sketches

if TYPE_CHECKING:
    from pandas import DataFrame


class _FollowUpMetric:
    """A percentage over the rounds after the first, which a one-round run does not report."""

    bounds = (0, 100)

    def applies(self, rules: Mapping[str, object]) -> bool:
        return rules["rounds"] != 1


class InBoxes(_FollowUpMetric):
    """The share of the later ink that fell in the boxes just requested. With no ink, it is 0."""

    def measure(self, episodes: Sequence[QuestionEpisode]) -> list[float]:
        require_sketches(episodes)
        return [
            _percent_true([mask[pixels] for mask, pixels in _masked_follow_ups(episode)])
            for episode in episodes
        ]


class BoxArea(_FollowUpMetric):
    """The share of the image that a request's boxes cover."""

    def measure(self, episodes: Sequence[QuestionEpisode]) -> list[float]:
        return [
            _percent_true([mask for mask, _ in _masked_follow_ups(episode)]) for episode in episodes
        ]


class Pointing:
    """How often the centre of the first request's heaviest box lies in a true box, in percent.

    It counts only the episodes that have both kinds of box, so it is not a mean over all.
    """

    undefined = "no episode has both a requested box and a true one"

    def measure(self, episodes: Sequence[Episode]) -> list[dict[str, float | str]]:
        return [
            {
                "value": 100 * _is_on_target(episode),
                "counts": bool(episode.turns[0].boxes and episode.sample.relevant),
                "group": episode.sample.answer_type,
            }
            for episode in episodes
        ]

    def reduce(self, rows: "DataFrame") -> float:
        counted = rows["value"][rows["counts"]]
        return float(counted.mean()) if len(counted) else math.nan


def _masked_follow_ups(
    episode: QuestionEpisode,
) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.int32]]]:
    """Yield each later drawing's pixels, after a flat mask of the boxes that it answers."""
    for boxes, pixels in episode.follow_ups():
        mask = np.zeros(episode.size, bool)
        for left, top, right, bottom, _ in boxes:
            mask[top:bottom, left:right] = True
        yield mask.ravel(), pixels


def _percent_true(masks: Sequence[NDArray[np.bool_]]) -> float:
    return 100 * sum(map(np.count_nonzero, masks)) / max(1, sum(map(len, masks)))


def _is_on_target(episode: Episode) -> bool:
    if not (boxes := episode.turns[0].boxes):
        return False
    left, top, right, bottom, _ = max(boxes, key=lambda box: box[4])
    x, y = (left + right) / 2, (top + bottom) / 2
    return any(box[0] <= x <= box[2] and box[1] <= y <= box[3] for box in episode.sample.relevant)
