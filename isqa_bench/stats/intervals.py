"""A metric's rows as a score with its 95% interval."""

from typing import Any

import pandas as pd

from .clusters import Clusters, closed
from .halves import Reduce, reduced
from .spread import Bounds

__all__ = ["Bounds", "Clusters", "summarise"]

_RESAMPLES = 2000


def summarise(
    rows: pd.DataFrame,
    reduce: Reduce | None = None,
    bounds: Bounds | None = None,
    resamples: int | None = None,
) -> dict[str, Any]:
    """`value`, `low`, `high` and `n` for rows with a `cluster` column, and `by` each `group`.

    A row whose `group` is a list is in each of those groups.

    The value is the mean of the column `value`, which lies within `bounds`, or else `reduce(rows)`.
    Where that gives a mapping, its keys beside `value` are `parts`. A NaN of its is None. A value
    without an interval has the reason in `no_interval`. A mean keeps its `bounds`, for comparisons.
    """

    def estimate(part: pd.DataFrame) -> dict[str, Any]:
        if reduce:
            return reduced(part, reduce, bounds, resamples or _RESAMPLES)
        return Clusters(part["cluster"]).estimate(part["value"], bounds)

    summary = estimate(rows)
    if not reduce and (both := closed(bounds)):
        summary["bounds"] = [*map(float, both)]
    if "group" in rows:
        groups = rows.explode("group", ignore_index=True).groupby("group")
        summary["by"] = {str(name): estimate(part) for name, part in groups}
    return summary
