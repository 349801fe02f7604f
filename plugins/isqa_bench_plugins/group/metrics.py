"""A group's own scores, in percent."""

from collections.abc import Sequence
from statistics import fmean

from isqa_bench import InputError
from isqa_bench.group import Meeting


class AllRight:
    bounds = (0, 100)

    def measure(self, episodes: Sequence[Meeting]) -> list[float]:
        return [100 * (min(each.scores) == 1) for each in episodes]


class OthersAccuracy:
    """Under `rules.askers=1`, that of those who ride on the first receiver's boxes."""

    bounds = (0, 100)

    def measure(self, episodes: Sequence[Meeting]) -> list[float]:
        if any(len(each.games) < 2 for each in episodes):
            raise InputError("others-accuracy needs rules.receivers of 2 or more.")
        return [100 * fmean(each.scores[1:]) for each in episodes]
