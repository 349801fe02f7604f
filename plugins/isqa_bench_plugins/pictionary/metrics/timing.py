"""The metric `mats`: how far the times at which actions end are from people's."""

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
from .reference import ACTIONS, ReferenceMetric, end_times
from .wins import Row, grouped_row

log = logging.getLogger(__name__)

_GRID_STEP = 0.5  # seconds
_MIN_EVENTS = 100  # of one action in the reference, below which the metric warns
_MAX_EXACT = 2000  # beyond this many, times are rounded to hundredths of a second, for speed
_ALL_ACTIONS = list(chain.from_iterable(ACTIONS.values()))

Density = NDArray[np.float64] | None


def density(times: Sequence[float], limit: float) -> Density:
    """Return a Gaussian kernel density estimate on a grid up to the limit, or None for no times."""
    if not len(times):
        return None
    bandwidth = max(1, np.std(times, ddof=1) * len(times) ** -0.2) if len(times) > 1 else 1
    decimals = 2 if len(times) > _MAX_EXACT else 9
    distinct, counts = np.unique(np.round(times, decimals), return_counts=True)
    grid = np.arange(0, limit + _GRID_STEP / 2, _GRID_STEP)
    # It is normalised in log space, since times beyond the grid would underflow to nothing.
    shares = softmax(np.log(counts) - ((grid[:, None] - distinct) / bandwidth) ** 2 / 2).sum(1)
    # Half of the smallest float is 0, which would make a distance infinite.
    return np.asarray(shares + 1e-300)


def distances(
    people: Mapping[str, Density], agents: Mapping[str, Sequence[float]], limit: float
) -> dict[str, float]:
    """Return the Jensen-Shannon distance for each action, and their mean as `value`.

    An action that only one side took scores 1. One that `people` lacks was not recorded, so is NaN.
    """
    by_action = dict.fromkeys(_ALL_ACTIONS, math.nan)
    for action, human in people.items():
        agent = density(agents[action], limit)
        if agent is not None and human is not None:
            by_action[action] = float(np.nan_to_num(jensenshannon(human, agent, base=2)))
        elif agent is not None or human is not None:
            by_action[action] = 1
    defined = [distance for distance in by_action.values() if not math.isnan(distance)]
    return {"value": float(np.mean(defined)) if defined else math.nan, **by_action}


class Timing(ReferenceMetric):
    """The mean distance between the agents' and people's distributions of each action's times."""

    undefined = "apart from the scored episodes, the reference has no record of this action"
    resamples = 100

    def __init__(self, reference: str | None) -> None:
        super().__init__(reference)
        self._cached_human_densities = lru_cache(maxsize=8)(self._human_densities)
        for action, times in self._human_times(frozenset()).items():
            if len(times) < _MIN_EVENTS:
                message = "mats is noisy: its reference has %d of %s, under %d."
                log.warning(message, len(times), action, _MIN_EVENTS)

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        self._require_reference()
        limits = {play.limit for plays in self._reference.values() for play in plays}
        rows = []
        for episode in episodes:
            if limits.isdisjoint([None, episode.limit]):
                raise Unavailable(
                    "its reference has no episode with this run's time limit, "
                    f"of {episode.limit:g} s"
                )
            ends, sources = end_times(episode), self._excluded_keys(episode)
            rows.append(grouped_row(episode, ends=ends, limit=episode.limit, sources=sources))
        return rows

    def reduce(self, rows: pd.DataFrame) -> dict[str, float]:
        limit = float(rows["limit"].max())
        excluded = frozenset(chain.from_iterable(rows["sources"]))
        agent_times = {
            action: list(chain.from_iterable(ends[action] for ends in rows["ends"]))
            for action in _ALL_ACTIONS
        }
        return distances(self._cached_human_densities(excluded, limit), agent_times, limit)

    def _human_densities(self, excluded: frozenset[str], limit: float) -> dict[str, Density]:
        by_action = self._human_times(excluded, limit)
        return {action: density(times, limit) for action, times in by_action.items()}

    def _human_times(
        self, excluded: frozenset[str], limit: float | None = None
    ) -> dict[str, list[float]]:
        """Return each action's times, without the excluded plays and those of another limit."""
        by_key = {play.key: play for plays in self._reference.values() for play in plays}
        by_action: dict[str, list[float]] = {}
        for key, play in by_key.items():
            if is_among(key, excluded) or (limit and play.limit not in (None, limit)):
                continue
            for action, times in play.end_times.items():
                by_action.setdefault(action, []).extend(times)
        return by_action
