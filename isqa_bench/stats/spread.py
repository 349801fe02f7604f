"""The uncertainty of an estimate, from how much each cluster of episodes moves it.

Student's t alone fails when a few clusters decide the result: a sample with too few of them looks
both better and steadier than it should. The interval therefore has two more parts. It stretches
towards the outlying clusters that were observed, and it leaves room for a kind of cluster that was
not observed at all. docs/concepts/statistics.md gives the measured coverage.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

LEVEL = 0.05  # the significance level of every test and interval
# Skew moves a studentised mean's quantile z by (2z^2 + 1) / 6, and a slope moves it by z^2 / 2.
_EDGEWORTH = (2 + 1 / 1.96**2) / 3

Bounds = tuple[float, float]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Spread:
    """An estimate with its uncertainty. The first three fields are arrays for many estimates.

    Attributes:
        value: The estimate.
        variance: The variance of the estimate.
        slope: If the true value were higher by d, the variance would be higher by `slope` * d.
        effective_count: The number of equally large clusters that would carry the same weight.
        extremes: The lowest and highest score that an unobserved kind of cluster may have.
    """

    value: float | Floats
    variance: float | Floats
    slope: float | Floats
    effective_count: float
    extremes: Bounds

    def interval(self) -> Bounds:
        """Return the 95% interval of one estimate: all true values that `p` would not reject."""
        low, high = self.ends()
        return float(low), float(high)

    def ends(self) -> list[Floats]:
        """Return the lower and the upper ends of the intervals, as arrays."""
        t_squared = t_quantile(self.effective_count) ** 2
        unseen_share = 1 - LEVEL ** (1 / self.effective_count)
        ends = []
        for side, extreme in zip((-1, 1), self.extremes, strict=True):
            lean = np.maximum(0, side * self.slope) * t_squared / 2
            seen = lean + (lean**2 + t_squared * self.variance) ** 0.5
            unseen = unseen_share * abs(extreme - self.value)
            ends.append(self.value + side * np.maximum(seen, unseen))
        return ends

    def p(self) -> Floats:
        """Return the two-sided p-value of the hypothesis that the true value is 0."""
        size = np.abs(self.value)
        variance = self.variance + np.maximum(0, -self.value * self.slope)
        opposite = np.maximum(0, np.where(self.value > 0, -self.extremes[0], self.extremes[1]))
        degrees = degrees_of_freedom(self.effective_count)
        with np.errstate(divide="ignore", invalid="ignore"):
            seen = 2 * special.stdtr(degrees, -size / np.sqrt(variance))
            # The chance of missing a kind of cluster that is just common enough to cancel it.
            unseen = (opposite / (opposite + size)) ** self.effective_count
        return np.where(size > 0, np.maximum(seen, unseen), 1)


def variance_and_slope(
    squares: float | Floats, cubes: float | Floats
) -> tuple[float | Floats, float | Floats]:
    """Return a `Spread`'s variance and slope from the summed squares and cubes of `influences`."""
    variance = np.maximum(squares, 0)
    skew = np.divide(cubes, variance, np.zeros_like(variance), where=variance > 1e-24)
    return variance, _EDGEWORTH * skew


def influences(leave_one_out: Floats) -> Floats:
    """Return how far each cluster moves an estimate, from the estimates that leave one out.

    The clusters are on the last axis. The squares of the result sum to the jackknife variance.
    """
    count = leave_one_out.shape[-1]
    return (leave_one_out.mean(-1, keepdims=True) - leave_one_out) * (1 - 1 / count) ** 0.5


def degrees_of_freedom(effective_count: float) -> float:
    return max(effective_count - 1, 1)


def t_quantile(effective_count: float) -> float:
    """Return the quantile of Student's t that bounds a two-sided 95% interval."""
    return float(special.stdtrit(degrees_of_freedom(effective_count), 1 - LEVEL / 2))


def clip_interval(interval: Bounds, limits: Bounds) -> Bounds:
    low, high = np.clip(interval, *limits).tolist()
    return low, high


def union(*intervals: Bounds) -> Bounds:
    """Return the smallest interval that contains all of these."""
    return min(low for low, _ in intervals), max(high for _, high in intervals)
