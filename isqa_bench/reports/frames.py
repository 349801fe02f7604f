"""Convert results to pandas DataFrames."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ..interfaces.loading import load_game
from ..interfaces.transcripts import TranscriptEntry, transcript_of
from ..results.rows import ResultRow
from ..store.finished import SEEN, FinishedRun

_COLUMN_SUFFIXES = {"value": "", "low": "_low", "high": "_high"}


def results_frame(rows: Sequence[Mapping[str, object]]) -> pd.DataFrame:
    """Return a frame with a row for each run, and columns for its team, settings and scores."""
    results = [ResultRow.from_json(row) for row in rows]
    settings = list(dict.fromkeys(key for row in results for key in row.params))
    any_seen = any(row.marked(SEEN) for row in results)
    lines = []
    for row in results:
        line: dict[str, object] = {**row.agents, **row.flags, **row.traits}
        line |= {key: row.params.get(key) for key in settings}
        line |= _score_columns(row)
        if any_seen:
            line["trained_on_these_photos"] = bool(row.marked(SEEN))
        lines.append({**line, "n": row.n, "oracle": row.oracle, "run": row.run})
    return pd.DataFrame(lines)


def episodes_frame(run: FinishedRun) -> pd.DataFrame:
    """Return a frame with a row for each episode: its facts, and each metric's value for it."""
    game, scores = load_game(run.game), {name: run.scores(name)[1] for name in run.metrics}
    return pd.DataFrame(
        {
            **game.facts(game.decode(run.records[id])),
            **{name: rows.get(id, {}).get("value") for name, rows in scores.items()},
        }
        for id in run.ids
    )


def transcripts_frame(run: FinishedRun) -> pd.DataFrame:
    """Return a frame with a row for each entry of each episode's transcript."""
    rows = [{"id": id, **entry} for id in run.ids for entry in transcript_of(run.records[id])]
    return pd.DataFrame(rows, columns=["id", *TranscriptEntry.__annotations__])


def _score_columns(row: ResultRow) -> dict[str, object]:
    columns: dict[str, object] = {}
    for name, score in row.metrics.items():
        for key, suffix in _COLUMN_SUFFIXES.items():
            value = score.get(key)
            columns[name + suffix] = float("nan") if value is None else value
    columns |= {f"{name}_p": score["p"] for name, score in row.metrics.items() if "p" in score}
    totals = ((name, score) for name, score in row.metrics.items() if "total" in score)
    columns |= {f"{name}_total": score["total"] for name, score in totals}
    for score in row.metrics.values():
        if "unanswered" in score:
            columns["unanswered"] = score["unanswered"]
    return columns
