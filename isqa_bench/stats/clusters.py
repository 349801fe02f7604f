"""95% intervals of means over clustered episodes.

Episodes about one image, gallery or word are not independent, so they form one cluster.
"""

import math
from collections.abc import Callable
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from .spread import (
    LEVEL,
    Bounds,
    Floats,
    Spread,
    clip_interval,
    influences,
    t_quantile,
    variance_and_slope,
)

# Without bounds, nothing limits the score of an unobserved cluster, so more are needed.
FEWEST_WITHOUT_BOUNDS = 30
CONSTANT = "its value never varies"


class Interval(TypedDict):
    """A value with its 95% interval. If there is no interval, `no_interval` gives the reason."""

    value: float
    low: float | None
    high: float | None
    no_interval: NotRequired[str]


class Estimate(Interval):
    """A mean over `n` episodes, with its 95% interval."""

    n: int


class Clusters:
    """The grouping of episodes into clusters, given one label for each episode.

    Attributes:
        count: The number of clusters.
        size: The number of episodes.
        effective_count: Kish's number of equally large clusters that would carry the same weight.
    """

    def __init__(self, labels: ArrayLike) -> None:
        codes, names = pd.factorize(np.asarray(labels))
        self.count, self.size = len(names), len(codes)
        self._sizes, self._order = np.bincount(codes), codes.argsort(kind="stable")
        self._codes = codes
        self.effective_count = float(self.size**2 / max((self._sizes**2).sum(), 1))

    def sums(self, values: ArrayLike) -> Floats:
        """Return the sum of each cluster's values, over the last axis."""
        ordered = np.asarray(values, float)[..., self._order]
        return np.add.reduceat(ordered, self._sizes.cumsum() - self._sizes, -1)

    def influences(self, values: ArrayLike) -> Floats:
        """Return how far each cluster moves the mean over episodes."""
        sums = self.sums(values)
        return influences((sums.sum(-1, keepdims=True) - sums) / (self.size - self._sizes))

    def spread(self, values: Floats, extremes: Bounds) -> Spread:
        """Return the mean of the values, with its uncertainty."""
        return self._spread(float(values.mean()), self.influences(values), extremes)

    def _spread(self, value: float, moves: Floats, extremes: Bounds) -> Spread:
        moments = variance_and_slope((moves**2).sum(), (moves**3).sum())
        return Spread(value, *moments, self.effective_count, extremes)

    def too_few(self, fewest: int) -> str | None:
        """Return a reason to show if there are fewer clusters than `fewest`, or else None."""
        if self.count < fewest:
            return f"it takes at least {fewest} images or other independent items"
        return None

    def estimate(self, values: ArrayLike, bounds: Bounds | None = None) -> Estimate:
        """Return the mean of the values, which lie within `bounds`, and its 95% interval."""
        scores, bounds = np.asarray(values, float), finite_bounds(bounds)
        observed = float(scores.min()), float(scores.max())
        interval: Bounds | str
        if reason := self.too_few(2 if bounds else FEWEST_WITHOUT_BOUNDS):
            interval = reason
        elif bounds:
            interval = clip_interval(_bounded_interval(self.spread(scores, bounds)), bounds)
        elif np.ptp(observed):
            interval = clip_interval(self.spread(scores, observed).interval(), observed)
        else:
            interval = CONSTANT
        return {**value_with(float(scores.mean()), interval), "n": self.size}

    def jackknife(
        self, statistic: Callable[[NDArray[np.bool_]], float], bounds: Bounds
    ) -> dict[str, Any]:
        """Return the fields of an `Estimate` for a statistic that behaves nearly like a mean.

        `statistic` is called with a mask of the episodes to keep. Where it is NaN, `value` is None.
        """
        if math.isnan(value := statistic(self._codes >= 0)):
            undefined = value_with(value, "it is undefined on these images")
            return {**undefined, "value": None, "n": self.size}
        left_out = np.array([statistic(self._codes != code) for code in range(self.count)])
        if not np.isfinite(left_out).all():
            return {**value_with(value, "it rests on too few of the images"), "n": self.size}
        spread = self._spread(value, influences(left_out), bounds)
        interval = clip_interval(_bounded_interval(spread), bounds)
        return {**value_with(value, interval), "n": self.size}


def value_with(value: float, interval: Bounds | str) -> Interval:
    """Return a value together with its interval, or with the reason why it has none."""
    if isinstance(interval, str):
        return {"value": value, "low": None, "high": None, "no_interval": interval}
    return {"value": value, "low": interval[0], "high": interval[1]}


def finite_bounds(bounds: Bounds | None) -> Bounds | None:
    """Return the bounds if both are finite, or else None."""
    return bounds if bounds and all(map(math.isfinite, bounds)) else None


def symmetric_range(values: Floats) -> Bounds:
    """Return a substitute for bounds: as far on both sides of the mean as the farthest value."""
    mean = float(values.mean())
    reach = float(np.abs(values - mean).max())
    return mean - reach, mean + reach


def _bounded_interval(spread: Spread) -> Bounds:
    """Return the binomial interval, extended on the side to which outlying clusters skew it."""
    (low, high), (skewed_low, skewed_high) = _binomial_interval(spread), spread.interval()
    return (min(low, skewed_low), high) if spread.slope < 0 else (low, max(high, skewed_high))


def _binomial_interval(spread: Spread) -> Bounds:
    """Return Korn and Graubard's interval: exact for as many coin flips as give this variance.

    It is never narrower than the interval of a perfect score, where each cluster is one flip.
    """
    least, span = spread.extremes[0], spread.extremes[1] - spread.extremes[0]
    share = min(max(float(spread.value - least) / span, 0), 1)
    # The variance is itself an estimate.
    discount = (special.ndtri(1 - LEVEL / 2) / t_quantile(spread.effective_count)) ** 2
    unseen = 1 - (LEVEL / 2) ** (1 / (spread.effective_count * discount))
    low, high = share * (1 - unseen), share + (1 - share) * unseen
    if 0 < share < 1 and (variance := float(spread.variance) / span**2) > 1e-12:
        flips = discount * share * (1 - share) / variance
        hits, misses = flips * share, flips * (1 - share)
        low = min(low, special.betaincinv(hits, misses + 1, LEVEL / 2))
        high = max(high, special.betaincinv(hits + 1, misses, 1 - LEVEL / 2))
    return least + span * low, least + span * high
