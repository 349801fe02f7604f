"""Summarise a metric's per-episode rows as a score with its 95% interval.

A mean gets the interval of `Clusters.estimate`. Any other statistic is evaluated on random halves
of the clusters. A bootstrap would repeat clusters, so a metric over pairs of episodes would pair an
episode with its own copy. A half holds each cluster once, and varies about the whole sample as the
sample does about the true value.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .clusters import (
    CONSTANT,
    FEWEST_WITHOUT_BOUNDS,
    Clusters,
    finite_bounds,
    symmetric_range,
    value_with,
)
from .spread import Bounds, Floats, Spread, clip_interval, influences, union, variance_and_slope

__all__ = ["Bounds", "Clusters", "repetition_order", "summarise"]

Reduce = Callable[[pd.DataFrame], float | Mapping[str, float]]

_RESAMPLES = 2000
_FOLDS = 50  # groups of clusters, each left out in turn to find the outlying ones
_NATURAL_LIMITS = (0, 1, 100)  # of shares, correlations and percentages


def summarise(
    rows: pd.DataFrame,
    reduce: Reduce | None = None,
    bounds: Bounds | None = None,
    resamples: int | None = None,
) -> dict[str, Any]:
    """Return `value`, `low`, `high` and `n` for rows that have a column `cluster`.

    The value is the mean of the column `value`, which lies within `bounds`, or else `reduce(rows)`.
    If `reduce` returns a mapping, its keys other than `value` become `parts`, and a NaN becomes
    None. A value without an interval has the reason in `no_interval`. A mean records its `bounds`,
    for later comparisons.

    If there is a column `group`, `by` holds a score for each group. A row whose `group` is a list
    belongs to each of those groups. If there is a column `by`, each of whose rows maps repetitions
    to their own values, `by` holds a score for each repetition, and `repeated` is true.
    """

    def estimate(subset: pd.DataFrame) -> dict[str, object]:
        if reduce:
            return _reduced_score(subset, reduce, bounds, resamples or _RESAMPLES)
        return dict(Clusters(subset["cluster"]).estimate(subset["value"], bounds))

    summary = estimate(rows)
    if not reduce and (limits := finite_bounds(bounds)):
        summary["bounds"] = [*map(float, limits)]
    if "group" in rows:
        groups = rows.explode("group", ignore_index=True).groupby("group")
        summary["by"] = {str(name): estimate(subset) for name, subset in groups}
    elif "by" in rows and not reduce:
        values = pd.DataFrame(list(rows["by"]), rows.index)
        summary["repeated"] = True
        summary["by"] = {
            name: estimate(rows.assign(value=values[name])[values[name].notna()])
            for name in sorted(map(str, values), key=repetition_order)
        }
    return summary


def repetition_order(name: str) -> tuple[str, int]:
    """Return the kind of trial and the number in a repetition's name, as in "2" or "control 8"."""
    kind, _, number = name.rpartition(" ")
    return (kind, int(number)) if number.isdecimal() else (name, 0)


def _reduced_score(
    rows: pd.DataFrame, reduce: Reduce, bounds: Bounds | None, resamples: int
) -> dict[str, object]:
    """Return the score of `reduce(rows)`. `bounds` apply to its `value`, not to its `parts`."""
    codes, _ = pd.factorize(rows["cluster"])
    clusters, rng = Clusters(codes), np.random.default_rng(0)

    def evaluate(kept_clusters: NDArray[np.bool_]) -> dict[str, float]:
        result = reduce(rows[kept_clusters[codes]])
        return dict(result) if isinstance(result, Mapping) else {"value": result}

    whole = evaluate(np.ones(clusters.count, bool))
    reason = clusters.too_few(FEWEST_WITHOUT_BOUNDS)
    halves, left_out = [], []
    if not (reason or math.isnan(whole["value"])):
        halves = [evaluate(rng.permutation(clusters.count) % 2 == 1) for _ in range(resamples)]
        folds = rng.permutation(clusters.count) % _FOLDS
        left_out = [evaluate(folds != fold) for fold in np.unique(folds)]

    def score(name: str, limits: Bounds | None = None) -> Mapping[str, object]:
        if math.isnan(value := float(whole[name])):
            return {"value": None, "low": None, "high": None}
        on_halves = np.array([result.get(name, math.nan) for result in halves], float)
        on_folds = np.array([result.get(name, math.nan) for result in left_out], float)
        return value_with(value, reason or _interval(value, on_halves, on_folds, clusters, limits))

    summary = {**score("value", bounds), "n": len(rows)}
    if parts := {name: score(name) for name in whole if name != "value"}:
        summary["parts"] = parts
    return summary


def _interval(
    value: float, halves: Floats, left_out: Floats, clusters: Clusters, bounds: Bounds | None
) -> Bounds | str:
    """Return an interval, or why there is none. `left_out` has the values without each fold."""
    finite = np.isfinite(halves)
    if finite.sum() < 2 or finite.mean() < 0.95 or not np.isfinite(left_out).all():
        return "it rests on too few independent items, such as images"
    halves = halves[finite]
    if bounds and not bounds[0] <= value <= bounds[1]:  # they bound the rows only, as for a sum
        bounds = None
    if not finite_bounds(bounds) and np.allclose(halves, value, 1e-12, 0):
        return CONSTANT
    moves = influences(left_out)
    _, slope = variance_and_slope((moves**2).sum(), (moves**3).sum())
    reach = symmetric_range(moves * clusters.count)[1]
    extremes = finite_bounds(bounds) or (value - reach, value + reach)
    effective_count = min(clusters.effective_count, len(halves))
    low, high = Spread(value, halves.var(ddof=1), slope, effective_count, extremes).interval()
    # A distance between two samples is too high by a bias that doubles in a half.
    bias = float(halves.mean() - value)
    interval = union((low, high), (low - bias, high - bias))
    limits = bounds or _plausible_range(np.append(halves, value), value + moves * len(moves))
    return clip_interval(interval, limits)


def _plausible_range(observed: Floats, by_fold: Floats) -> Bounds:
    """Return a substitute for bounds: the range of the halves' values and the folds' own values.

    It passes a natural limit, such as 1 or 100, only if the value on some half does.
    """
    reached = np.concatenate([observed, by_fold, [0]])
    low = max([reached.min(), *(-end for end in _NATURAL_LIMITS if -end <= observed.min())])
    high = min([reached.max(), *(end for end in _NATURAL_LIMITS if end >= observed.max())])
    return low, high
