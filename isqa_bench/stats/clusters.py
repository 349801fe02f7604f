"""95% intervals of means. The image is the unit, since its questions are not independent."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from .spread import (
    LEVEL,
    Bounds,
    Floats,
    Spread,
    influences,
    quantile,
    variance_and_slope,
    within,
)

# Without bounds, nothing says how far off an image that was not seen may be.
FEWEST_WITHOUT_BOUNDS = 30
CONSTANT = "its value never varies"


class Clusters:
    """The image of each question. `weight` is how many images of one size are worth as much."""

    def __init__(self, labels: ArrayLike) -> None:
        codes, names = pd.factorize(np.asarray(labels))
        self.count, self.size = len(names), len(codes)
        self._sizes, self._order = np.bincount(codes), codes.argsort(kind="stable")
        self._codes = codes
        self.weight = float(self.size**2 / max((self._sizes**2).sum(), 1))

    def sums(self, values: ArrayLike) -> Floats:
        """For each image, over the last axis."""
        ordered = np.asarray(values, float)[..., self._order]
        return np.add.reduceat(ordered, self._sizes.cumsum() - self._sizes, -1)

    def influences(self, values: ArrayLike) -> Floats:
        """How far each image moves the mean over questions."""
        sums = self.sums(values)
        return influences((sums.sum(-1, keepdims=True) - sums) / (self.size - self._sizes))

    def spread(self, values: Floats, extremes: Bounds) -> Spread:
        return self._spread(float(values.mean()), self.influences(values), extremes)

    def _spread(self, value: float, moves: Floats, extremes: Bounds) -> Spread:
        moments = variance_and_slope((moves**2).sum(), (moves**3).sum())
        return Spread(value, *moments, self.weight, extremes)

    def too_few(self, fewest: int) -> str | None:
        """The reason, if there are fewer images than that."""
        return (
            f"it takes at least {fewest} images, galleries or words"
            if self.count < fewest
            else None
        )

    def estimate(self, values: ArrayLike, bounds: Bounds | None = None) -> dict[str, Any]:
        """`value`, `low`, `high` and `n` of a mean. Without an interval, `no_interval` says why."""
        scores, bounds = np.asarray(values, float), closed(bounds)
        mean, seen = float(scores.mean()), (float(scores.min()), float(scores.max()))
        if reason := self.too_few(2 if bounds else FEWEST_WITHOUT_BOUNDS):
            return {**score(mean, reason), "n": self.size}
        if bounds:
            interval = within(_bounded(self.spread(scores, bounds)), bounds)
        else:
            interval = within(self.spread(scores, seen).interval(), seen)
        return {**score(mean, interval if bounds or np.ptp(seen) else CONSTANT), "n": self.size}

    def jackknife(
        self, statistic: Callable[[NDArray[np.bool_]], float], bounds: Bounds
    ) -> dict[str, Any]:
        """As `estimate`, for a statistic that is nearly a mean. It gets the rows to keep."""
        if math.isnan(value := statistic(self._codes >= 0)):
            return {**score(None, "it is undefined on these images"), "n": self.size}
        others = np.array([statistic(self._codes != each) for each in range(self.count)])
        if not np.isfinite(others).all():
            return {**score(value, "it rests on too few of the images"), "n": self.size}
        interval = within(_bounded(self._spread(value, influences(others), bounds)), bounds)
        return {**score(value, interval), "n": self.size}


def score(value: float | None, interval: Bounds | str) -> dict[str, Any]:
    """A value with its interval, or with the reason that it has none."""
    if isinstance(interval, str):
        return {"value": value, "low": None, "high": None, "no_interval": interval}
    return {"value": value, "low": interval[0], "high": interval[1]}


def closed(bounds: Bounds | None) -> Bounds | None:
    """The bounds, if both are finite."""
    return bounds if bounds and all(map(math.isfinite, bounds)) else None


def either_way(values: Floats) -> Bounds:
    """What stands in for bounds: as far from the mean as the farthest value, on both sides."""
    mean = float(values.mean())
    reach = float(np.abs(values - mean).max())
    return mean - reach, mean + reach


def _bounded(spread: Spread) -> Bounds:
    """Coin flips are skewed away from the nearer bound. Outlying images may skew it further."""
    (low, high), (lower, higher) = _binomial(spread), spread.interval()
    return (min(low, lower), high) if spread.slope < 0 else (low, max(high, higher))


def _binomial(spread: Spread) -> Bounds:
    """Korn and Graubard's interval: the exact one for as many coin flips as give this variance.

    It is never narrower than that of a perfect score, for which each image is one flip.
    """
    least, span = spread.extremes[0], spread.extremes[1] - spread.extremes[0]
    share = min(max(float(spread.value - least) / span, 0), 1)
    # The variance is an estimate too.
    discount = (special.ndtri(1 - LEVEL / 2) / quantile(spread.images)) ** 2
    unseen = 1 - (LEVEL / 2) ** (1 / (spread.images * discount))
    low, high = share * (1 - unseen), share + (1 - share) * unseen
    if 0 < share < 1 and (variance := float(spread.variance) / span**2) > 1e-12:
        flips = discount * share * (1 - share) / variance
        hits, misses = flips * share, flips * (1 - share)
        low = min(low, special.betaincinv(hits, misses + 1, LEVEL / 2))
        high = max(high, special.betaincinv(hits + 1, misses, 1 - LEVEL / 2))
    return least + span * low, least + span * high
