"""95% intervals that take the image as the unit, since its questions are not independent."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

_RESAMPLES = 2000
CONFIDENCE = 0.95
_TAIL = (1 - CONFIDENCE) / 2

Reduce = Callable[[pd.DataFrame], float | Mapping[str, float]]
Bounds = tuple[float, float]


class Clusters:
    """The image of each question."""

    def __init__(self, labels: ArrayLike) -> None:
        self._codes, names = pd.factorize(np.asarray(labels))
        self.count = len(names)
        self._sizes = np.bincount(self._codes)

    def sums(self, values: ArrayLike) -> NDArray[Any]:
        return np.bincount(self._codes, np.asarray(values, float))

    def mean_and_error(self, values: ArrayLike) -> tuple[float, float]:
        """The mean over questions, and its standard error by a jackknife over images."""
        sums = self.sums(values)
        total, size = sums.sum(), len(self._codes)
        if self.count < 2:
            return float(total / size), math.nan
        without = (total - sums) / (size - self._sizes)
        spread = np.ptp(without) and without.var()  # exactly 0 for equal values
        return float(total / size), math.sqrt((self.count - 1) * spread)

    @cached_property
    def _quantile(self) -> float:
        return float(stats.t.ppf(1 - _TAIL, self.count - 1))

    def estimate(self, values: ArrayLike, bounds: Bounds | None = None) -> dict[str, Any]:
        """`value`, `low`, `high` and `n` of a mean. One image gives no interval."""
        mean, error = self.mean_and_error(values)
        low = high = None
        if self.count > 1 and bounds:
            low, high = self._bounded(mean, error, bounds)
        elif self.count > 1:
            low, high = mean - self._quantile * error, mean + self._quantile * error
        return {"value": mean, "low": low, "high": high, "n": len(self._codes)}

    def _bounded(self, mean: float, error: float, bounds: Bounds) -> Bounds:
        """Korn and Graubard's interval: the exact one for as many coin flips as give this error.

        Unlike a symmetric one, it stays in bounds and keeps its coverage near them.
        """
        least, span = bounds[0], bounds[1] - bounds[0]
        share = min(max((mean - least) / span, 0), 1)
        variance = share * (1 - share)
        size = variance / (error / span) ** 2 if error and variance else self.count
        size *= (stats.norm.ppf(1 - _TAIL) / self._quantile) ** 2  # the error is an estimate too
        hits, misses = size * share, size * (1 - share)
        low = stats.beta.ppf(_TAIL, hits, misses + 1) if hits else 0
        high = stats.beta.ppf(1 - _TAIL, hits + 1, misses) if misses else 1
        return float(least + span * low), float(least + span * high)


def summarise(
    rows: pd.DataFrame,
    reduce: Reduce | None = None,
    bounds: Bounds | None = None,
    resamples: int | None = None,
) -> dict[str, Any]:
    """`value`, `low`, `high` and `n` for rows with a `cluster` column, and `by` each `group`.

    The value is the mean of the column `value`, which lies within `bounds`, or else `reduce(rows)`.
    Where that gives a mapping, its keys beside `value` are `parts`. A NaN of its is None.
    """

    def estimate(part: pd.DataFrame) -> dict[str, Any]:
        if reduce:
            return _bootstrap(part, reduce, resamples or _RESAMPLES)
        return Clusters(part["cluster"]).estimate(part["value"], bounds)

    summary = estimate(rows)
    if "group" in rows:
        summary["by"] = {str(name): estimate(part) for name, part in rows.groupby("group")}
    return summary


def _bootstrap(rows: pd.DataFrame, reduce: Reduce, resamples: int) -> dict[str, Any]:
    def named(part: pd.DataFrame) -> dict[str, float]:
        found = reduce(part)
        return dict(found) if isinstance(found, Mapping) else {"value": found}

    members, whole = list(rows.groupby("cluster").indices.values()), named(rows)
    rng, varies = np.random.default_rng(0), len(members) > 1 and not math.isnan(whole["value"])
    draws = (rng.integers(len(members), size=len(members)) for _ in range(resamples * varies))
    resampled = [named(rows.iloc[np.concatenate([members[n] for n in draw])]) for draw in draws]

    def interval(name: str) -> dict[str, Any]:
        value, others = float(whole[name]), [e[name] for e in resampled if not math.isnan(e[name])]
        low, high = np.percentile(others, [2.5, 97.5]).tolist() if others else (None, None)
        return {"value": None if math.isnan(value) else value, "low": low, "high": high}

    parts = {name: interval(name) for name in whole if name != "value"}
    return {**interval("value"), "n": len(rows), **({"parts": parts} if parts else {})}
