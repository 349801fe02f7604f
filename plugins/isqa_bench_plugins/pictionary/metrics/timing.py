"""MATS: how far the times at which actions end are from people's."""

import logging
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import jensenshannon
from scipy.special import softmax

from isqa_bench import Unavailable
from isqa_bench.pictionary import Episode

from ..datasets.quickdraw import is_among
from .reference import ACTIONS, NO_REFERENCE, AgainstPeople, ends_of
from .wins import Row, row_of

log = logging.getLogger(__name__)

_STEP, _FEW = 0.5, 100
_MANY = 2000  # beyond this many, times are pooled by the hundredth of a second, for speed
_ALL = [action for own in ACTIONS.values() for action in own]

Density = NDArray[np.float64] | None


def density(times: Sequence[float], limit: float) -> Density:
    """A Gaussian estimate on a grid up to the limit, summing to 1."""
    if not len(times):
        return None
    width = max(1, np.std(times, ddof=1) * len(times) ** -0.2) if len(times) > 1 else 1
    distinct, counts = np.unique(
        np.round(times, 2 if len(times) > _MANY else 9), return_counts=True
    )
    grid = np.arange(0, limit + _STEP / 2, _STEP)
    # Normalised in logarithms, since times beyond the grid would underflow to nothing.
    shares = softmax(np.log(counts) - ((grid[:, None] - distinct) / width) ** 2 / 2).sum(1)
    # Half of the least float is 0, which would make a distance infinite.
    return np.asarray(shares + 1e-300)


def distances(
    people: Mapping[str, Density], agents: Mapping[str, Sequence[float]], limit: float
) -> dict[str, float]:
    """For each action, and their mean. An action that `people` lacks was not recorded."""
    found = dict.fromkeys(_ALL, math.nan)
    for action, theirs in people.items():
        ours = density(agents[action], limit)
        if ours is not None and theirs is not None:
            found[action] = float(np.nan_to_num(jensenshannon(theirs, ours, base=2)))
        elif ours is not None or theirs is not None:
            found[action] = 1
    known = [each for each in found.values() if not math.isnan(each)]
    return {"value": float(np.mean(known)) if known else math.nan, **found}


class Timing(AgainstPeople):
    undefined = "apart from the scored games, the reference has no record of this action"
    resamples = 100

    def __init__(self, reference: str | None) -> None:
        super().__init__(reference)
        self._densities = lru_cache(maxsize=8)(self._densities_without)
        for action, times in self._times(frozenset()).items():
            if len(times) < _FEW:
                log.warning(
                    "mats is noisy: its reference has %d of %s, under %d.", len(times), action, _FEW
                )

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        if not self._people:
            raise Unavailable(NO_REFERENCE)
        limits = {play.limit for plays in self._people.values() for play in plays}
        for episode in (e for e in episodes if limits.isdisjoint([None, e.limit])):
            raise Unavailable(
                f"its reference has no game with this run's time limit, of {episode.limit:g} s"
            )
        return [
            row_of(each, ends=ends_of(each), limit=each.limit, sources=self._left_out(each))
            for each in episodes
        ]

    def reduce(self, rows: pd.DataFrame) -> dict[str, float]:
        limit, replayed = (
            float(rows["limit"].max()),
            frozenset(chain.from_iterable(rows["sources"])),
        )
        ends = {action: [*chain.from_iterable(e[action] for e in rows["ends"])] for action in _ALL}
        return distances(self._densities(replayed, limit), ends, limit)

    def _densities_without(self, keys: frozenset[str], limit: float) -> dict[str, Density]:
        return {action: density(times, limit) for action, times in self._times(keys, limit).items()}

    def _times(self, without: frozenset[str], limit: float | None = None) -> dict[str, list[float]]:
        times: dict[str, list[float]] = {}
        for play in {each.key: each for own in self._people.values() for each in own}.values():
            if is_among(play.key, without) or (limit and play.limit not in (None, limit)):
                continue
            for action, ends in play.ends.items():
                times.setdefault(action, []).extend(ends)
        return times
