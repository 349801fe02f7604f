"""95% intervals of a metric that is not a mean, from its values on halves of the images.

A bootstrap would repeat images, and a metric over pairs of episodes would pair each with its copy.
A half holds each image once, and varies about the whole as the whole does about the truth.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .clusters import CONSTANT, FEWEST_WITHOUT_BOUNDS, Clusters, closed, either_way, score
from .spread import Bounds, Floats, Spread, influences, spanning, variance_and_slope, within

Reduce = Callable[[pd.DataFrame], float | Mapping[str, float]]

_GROUPS = 50  # of images, each left out in turn to find the outlying ones
_USUAL_ENDS = (0, 1, 100)


def reduced(
    rows: pd.DataFrame, reduce: Reduce, bounds: Bounds | None, resamples: int
) -> dict[str, Any]:
    """The score of `reduce(rows)`. `bounds` are those of its `value`, not of its `parts`."""

    def named(kept: NDArray[np.bool_]) -> dict[str, float]:
        found = reduce(rows[kept[codes]])
        return dict(found) if isinstance(found, Mapping) else {"value": found}

    codes, _ = pd.factorize(rows["cluster"])
    images, rng = Clusters(codes), np.random.default_rng(0)
    whole, reason = named(np.ones(images.count, bool)), images.too_few(FEWEST_WITHOUT_BOUNDS)
    halves, others = [], []
    if not (reason or math.isnan(whole["value"])):
        halves = [named(rng.permutation(images.count) % 2 == 1) for _ in range(resamples)]
        groups = rng.permutation(images.count) % _GROUPS
        others = [named(groups != each) for each in np.unique(groups)]

    def part(name: str, bounds: Bounds | None = None) -> dict[str, Any]:
        if math.isnan(value := float(whole[name])):
            return {"value": None, "low": None, "high": None}
        on_halves, on_others = (
            np.array([each.get(name, math.nan) for each in own], float) for own in (halves, others)
        )
        return score(value, reason or _interval(value, on_halves, on_others, images, bounds))

    parts = {name: part(name) for name in whole if name != "value"}
    return {**part("value", bounds), "n": len(rows), **({"parts": parts} if parts else {})}


def _interval(
    value: float, halves: Floats, others: Floats, images: Clusters, bounds: Bounds | None
) -> Bounds | str:
    """`others` are the values without each group of images."""
    known = np.isfinite(halves)
    if known.sum() < 2 or known.mean() < 0.95 or not np.isfinite(others).all():
        return "it rests on too few of the images, galleries or words"
    halves = halves[known]
    if bounds and not bounds[0] <= value <= bounds[1]:  # they are the rows', as for a sum
        bounds = None
    if not closed(bounds) and np.allclose(halves, value, 1e-12, 0):
        return CONSTANT
    moves = influences(others)
    _, slope = variance_and_slope((moves**2).sum(), (moves**3).sum())
    reach = either_way(moves * images.count)[1]
    extremes = closed(bounds) or (value - reach, value + reach)
    spread = Spread(value, halves.var(ddof=1), slope, min(images.weight, len(halves)), extremes)
    low, high = spread.interval()
    # A distance between two samples is too high by a bias that doubles in a half.
    bias = float(halves.mean() - value)
    interval = spanning((low, high), (low - bias, high - bias))
    seen = np.append(halves, value)
    return within(interval, bounds or _possible(seen, value + moves * len(moves)))


def _possible(seen: Floats, singles: Floats) -> Bounds:
    """What stands in for bounds: as far as the halves go, or as `singles`, one for each group, do.

    The usual ends of shares, percentages and correlations are passed only where a half passes them.
    """
    reached = np.concatenate([seen, singles, [0]])
    low = max([reached.min(), *(-end for end in _USUAL_ENDS if -end <= seen.min())])
    high = min([reached.max(), *(end for end in _USUAL_ENDS if end >= seen.max())])
    return low, high
