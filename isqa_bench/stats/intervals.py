"""95% intervals by a bootstrap over images, since questions about one image are not independent."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

_RESAMPLES = 2000

Reduce = Callable[[pd.DataFrame], float]


def summarise(rows: pd.DataFrame, reduce: Reduce | None = None) -> dict[str, Any]:
    """`value`, `low`, `high` and `n` for rows with a `cluster` column, and `by` each `group`.

    The value is `reduce(rows)`, or the mean of the column `value`. One cluster has no interval.
    """
    summary = _estimate(rows, reduce)
    if "group" in rows:
        summary["by"] = {str(name): _estimate(part, reduce) for name, part in rows.groupby("group")}
    return summary


def _estimate(rows: pd.DataFrame, reduce: Reduce | None) -> dict[str, Any]:
    clusters = rows.groupby("cluster")
    rng = np.random.default_rng(0)
    draws = (rng.integers(clusters.ngroups, size=clusters.ngroups) for _ in range(_RESAMPLES))
    if reduce is None:
        sums, counts = clusters["value"].sum().to_numpy(), clusters.size().to_numpy()
        value = sums.sum() / counts.sum()
        resampled = (sums[draw].sum() / counts[draw].sum() for draw in draws)
    else:
        members = list(clusters.indices.values())
        value = reduce(rows)
        resampled = (
            reduce(rows.iloc[np.concatenate([members[each] for each in draw])]) for draw in draws
        )
    low = high = None
    if clusters.ngroups > 1:
        low, high = np.nanpercentile(list(resampled), [2.5, 97.5]).tolist()
    return {"value": float(value), "low": low, "high": high, "n": len(rows)}
