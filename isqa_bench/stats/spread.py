"""How far the truth may lie from an estimate, given how much each image moves that estimate.

Student's t alone fails where a few images decide the result: a sample that holds too few of them
looks both better and steadier than it should. So the interval has two more parts. It stretches
towards the side of the outlying images that were seen, and it leaves room for a kind of image that
was not seen at all. docs/statistics.md gives the measured coverage.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

LEVEL = 0.05
# Skew moves a studentised mean's quantile z by (2z^2 + 1) / 6, and a slope moves it by z^2 / 2.
_EDGEWORTH = (2 + 1 / 1.96**2) / 3

Bounds = tuple[float, float]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Spread:
    """An estimate's uncertainty. The first three fields are arrays where many are tested at once.

    `variance` is the estimate's. Were the truth d higher, it would be `slope` * d more. `images` is
    how many images of equal size carry as much weight as these. `extremes` are the least and the
    most that a kind of image that was not seen may score.
    """

    value: float | Floats
    variance: float | Floats
    slope: float | Floats
    images: float
    extremes: Bounds

    def interval(self) -> Bounds:
        """All the truths that `p` would not reject."""
        low, high = self.ends()
        return float(low), float(high)

    def ends(self) -> list[Floats]:
        square, unseen = quantile(self.images) ** 2, 1 - LEVEL ** (1 / self.images)
        ends = []
        for side, extreme in zip((-1, 1), self.extremes, strict=True):
            lean = np.maximum(0, side * self.slope) * square / 2
            seen = lean + (lean**2 + square * self.variance) ** 0.5
            ends.append(self.value + side * np.maximum(seen, unseen * abs(extreme - self.value)))
        return ends

    def p(self) -> Floats:
        """The two-sided p of the truth being 0."""
        size = np.abs(self.value)
        variance = self.variance + np.maximum(0, -self.value * self.slope)
        against = np.maximum(0, np.where(self.value > 0, -self.extremes[0], self.extremes[1]))
        with np.errstate(divide="ignore", invalid="ignore"):
            seen = 2 * special.stdtr(freedom(self.images), -size / np.sqrt(variance))
            # The chance to miss every image of a kind that is just common enough to cancel it.
            unseen = (against / (against + size)) ** self.images
        return np.where(size > 0, np.maximum(seen, unseen), 1)


def variance_and_slope(
    squares: float | Floats, cubes: float | Floats
) -> tuple[float | Floats, float | Floats]:
    """From the sums of the squares and the cubes of the images' `influences`."""
    variance = np.maximum(squares, 0)
    skew = np.divide(cubes, variance, np.zeros_like(variance), where=variance > 1e-24)
    return variance, _EDGEWORTH * skew


def influences(without: Floats) -> Floats:
    """How far each image moves an estimate, from the estimates without each, on the last axis.

    Their squares add up to the jackknife's variance.
    """
    count = without.shape[-1]
    return (without.mean(-1, keepdims=True) - without) * (1 - 1 / count) ** 0.5


def freedom(images: float) -> float:
    return max(images - 1, 1)


def quantile(images: float) -> float:
    return float(special.stdtrit(freedom(images), 1 - LEVEL / 2))


def within(interval: Bounds, limits: Bounds) -> Bounds:
    low, high = np.clip(interval, *limits).tolist()
    return low, high


def spanning(*intervals: Bounds) -> Bounds:
    return min(low for low, _ in intervals), max(high for _, high in intervals)
