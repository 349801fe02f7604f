"""Results as pandas frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..store.finished import who_played


def results_frame(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """A row for each run, and a column for each setting, metric and end of its interval."""
    settings = list(dict.fromkeys(key for row in rows for key in row["params"]))
    return pd.DataFrame(
        {
            **who_played(row),
            **{key: row["params"].get(key) for key in settings},
            **{
                name + suffix: float("nan") if score.get(part) is None else score[part]
                for name, score in row["metrics"].items()
                for part, suffix in {"value": "", "low": "_low", "high": "_high"}.items()
            },
            **{
                key: each[key]
                for each in row["metrics"].values()
                for key in each.keys() & {"unanswered"}
            },
            **{key: row[key] for key in ("n", "oracle", "run")},
        }
        for row in rows
    )
