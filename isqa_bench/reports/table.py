"""Results as a table for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..games import other_game
from .figures import decimals_for, gaps, with_interval

Row = Mapping[str, Any]

_LEGEND = (
    "accuracy: %. cost: share of the pixels spent. bits: the messages, compressed.\n"
    "distance: lower is nearer the reference. [low, high]: 95% interval, over images."
)


def results_table(rows: Sequence[Row]) -> str:
    """What all rows share goes above the table, and what needs a remark goes below."""
    if other := other_game(rows[0].get("game"), "table"):
        return str(other.results_table(rows))
    decimals = _decimals(rows)
    table = pd.DataFrame([_cells(row, decimals) for row in rows]).fillna("")
    shared = [name for name in ("suite", "split", "receiver", "n") if table[name].nunique() == 1]
    heading = ", ".join(f"{name} {table[name][0]}" for name in shared if table[name][0] != "")
    empty = [name for name in table if (table[name] == "").all()]
    lines = table.drop(columns=[*shared, *empty]).to_string(index=False)
    remarks = [remark for row in rows for remark in _remarks(row)]
    remarks += gaps(each for row in rows for each in row["metrics"].items())
    return "\n".join([heading, "", lines, "", _LEGEND, *dict.fromkeys(remarks)])


def _decimals(rows: Sequence[Row]) -> dict[str, int]:
    """For each metric, enough to give its largest value three figures."""
    largest: dict[str, float] = {}
    for row in rows:
        for name, score in row["metrics"].items():
            size = abs(score.get("high") or score["value"] or 0)
            largest[name] = max(largest.get(name, 0), size)
    return {name: decimals_for(size) for name, size in largest.items()}


def _cells(row: Row, decimals: Mapping[str, int]) -> dict[str, str]:
    names = ("suite", "split", "n", "sender", "receiver", "feedback", "budget", "rounds")
    cells = {name: "" if row[name] is None else str(row[name]) for name in names}
    cells["feedback"] += "*" * row["oracle"]
    cells["settings"] = " ".join(f"{key}={value}" for key, value in row["params"].items())
    for name, score in row["metrics"].items():
        cells[name] = "null" if score["value"] is None else with_interval(score, decimals[name])
        for group, part in score.get("by", {}).items():
            column = group if name == "accuracy" else f"{name} {group}"
            cells[column] = f"{part['value']:.{decimals[name]}f}"
    if unanswered := _unanswered(row):
        cells["unanswered"] = str(unanswered)
    return cells


def _unanswered(row: Row) -> int:
    return int(row["metrics"].get("accuracy", {}).get("unanswered", 0))


def _remarks(row: Row) -> list[str]:
    remarks = ["* sees the true boxes, so it is not comparable."] if row["oracle"] else []
    if _unanswered(row):
        remarks.append("unanswered: questions with no readable answer, which score 0.")
    for name, score in row["metrics"].items():
        if score["value"] is None:
            remarks.append(f"{name} is null: {score['reason']}")
        elif score["n"] < row["n"]:
            remarks.append(f"{name} reads the first {score['n']} questions.")
    return remarks
