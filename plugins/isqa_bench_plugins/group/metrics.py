"""The metrics `all-right` and `others-accuracy`, which only a group has."""

from collections.abc import Sequence
from statistics import fmean

from isqa_bench import InputError
from isqa_bench.group import Episode


class AllRight:
    """The share of episodes in which every receiver is right, in percent."""

    bounds = (0, 100)

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [100 if min(episode.scores) == 1 else 0 for episode in episodes]


class OthersAccuracy:
    """The accuracy of all the receivers but the first, in percent.

    Under `rules.askers=1`, it shows what the others gain from the first receiver's boxes.
    """

    bounds = (0, 100)

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        if any(len(episode.games) < 2 for episode in episodes):
            raise InputError("others-accuracy needs rules.receivers of 2 or more.")
        return [100 * fmean(episode.scores[1:]) for episode in episodes]
