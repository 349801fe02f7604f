"""Results as pandas frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..interfaces.loading import load_game
from ..store.finished import SEEN, FinishedRun, marked, traits_of, who_played


def results_frame(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """A row for each run, and a column for each setting, metric and end of its interval."""
    settings = list(dict.fromkeys(key for row in rows for key in row["params"]))
    any_seen = any(marked(row, SEEN) for row in rows)
    return pd.DataFrame(
        {
            **who_played(row),
            **traits_of(row),
            **{key: row["params"].get(key) for key in settings},
            **{
                name + suffix: float("nan") if score.get(part) is None else score[part]
                for name, score in row["metrics"].items()
                for part, suffix in {"value": "", "low": "_low", "high": "_high"}.items()
            },
            **{f"{name}_p": e["p"] for name, e in row["metrics"].items() if "p" in e},
            **{key: e[key] for e in row["metrics"].values() for key in e.keys() & {"unanswered"}},
            **({"trained_on_these_photos": bool(marked(row, SEEN))} if any_seen else {}),
            **{key: row[key] for key in ("n", "oracle", "run")},
        }
        for row in rows
    )


def games_frame(run: FinishedRun) -> pd.DataFrame:
    """A row for each episode: its game's facts, and each metric's value where it read that one."""
    game, scores = load_game(run.game), {name: run.scores(name)[1] for name in run.metrics}
    return pd.DataFrame(
        {
            **game.facts(game.decode(run.records[id])),
            **{name: rows.get(id, {}).get("value") for name, rows in scores.items()},
        }
        for id in run.ids
    )
