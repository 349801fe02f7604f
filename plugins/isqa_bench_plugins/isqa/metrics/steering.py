"""Whether boxes steer the ink, and how much of the picture they take to do it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from isqa_bench import Episode
from isqa_bench.group import Meeting


class _OfBoxes:
    bounds = (0, 100)

    def applies(self, rules: Mapping[str, object]) -> bool:
        return rules["rounds"] != 1


class InBoxes(_OfBoxes):
    """A game with no ink after its first round scores 0."""

    def measure(self, episodes: Sequence[Episode | Meeting]) -> list[float]:
        return [_percent([asked[new] for asked, new in _rounds(each)]) for each in episodes]


class BoxArea(_OfBoxes):
    def measure(self, episodes: Sequence[Episode | Meeting]) -> list[float]:
        return [_percent([asked for asked, _ in _rounds(each)]) for each in episodes]


def _rounds(episode: Episode | Meeting) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.int32]]]:
    """For each round but the first: which pixels its boxes covered, and which it inked."""
    for drawn in episode.canvases if isinstance(episode, Meeting) else [episode]:
        askers = episode.games if isinstance(episode, Meeting) and not episode.private else [drawn]
        for before, turn in enumerate(drawn.turns[1:]):
            asked = np.zeros(drawn.size, bool)
            for asking in (e for game in askers for e in game.turns[before : before + 1]):
                for left, top, right, bottom, _ in asking.boxes:
                    asked[top:bottom, left:right] = True
            yield asked.ravel(), turn.pixels


def _percent(parts: Sequence[NDArray[np.bool_]]) -> float:
    return 100 * sum(map(np.count_nonzero, parts)) / max(1, sum(map(len, parts)))
