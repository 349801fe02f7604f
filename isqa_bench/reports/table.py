"""Results as a table for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

Row = Mapping[str, Any]


def results_table(rows: Sequence[Row]) -> str:
    """What all rows share goes above the table, and what needs a remark goes below."""
    table = pd.DataFrame([_cells(row) for row in rows]).fillna("")
    shared = [name for name in ("suite", "split", "receiver", "n") if table[name].nunique() == 1]
    heading = ", ".join(f"{name} {table[name][0]}" for name in shared if table[name][0] != "")
    empty = [name for name in table if (table[name] == "").all()]
    lines = table.drop(columns=[*shared, *empty]).to_string(index=False)
    remarks = [remark for row in rows for remark in _remarks(row)]
    legend = (
        "accuracy: %. cost: share of the pixels spent. distance: lower is nearer the reference."
    )
    legend += "\n[low, high]: 95% interval, by a bootstrap over images."
    return "\n".join([heading, "", lines, "", legend, *dict.fromkeys(remarks)])


def _cells(row: Row) -> dict[str, str]:
    names = ("suite", "split", "n", "sender", "receiver", "feedback", "budget", "rounds")
    cells = {name: "" if row[name] is None else str(row[name]) for name in names}
    cells["feedback"] += "*" * row["oracle"]
    cells["settings"] = " ".join(f"{key}={value}" for key, value in row["params"].items())
    for name, score in row["metrics"].items():
        cells[name] = _with_interval(score)
        for group, part in score.get("by", {}).items():
            cells[group if name == "accuracy" else f"{name} {group}"] = _number(
                part["value"], score
            )
    return cells


def _number(value: float, score: Row) -> str:
    """To the precision that suits the score's own size."""
    size = abs(score["value"])
    return f"{value:.{1 if size >= 10 else 2 if size >= 1 else 3 if size >= 0.1 else 4}f}"


def _with_interval(score: Row) -> str:
    if score["value"] is None:
        return "null"
    text = _number(score["value"], score)
    if score["low"] is None:
        return text
    low, high = _number(score["low"], score), _number(score["high"], score)
    return text if low == high else f"{text} [{low}, {high}]"


def _remarks(row: Row) -> list[str]:
    remarks = ["* sees the true boxes, so it is not comparable."] if row["oracle"] else []
    for name, score in row["metrics"].items():
        if score["value"] is None:
            remarks.append(f"{name} is null: {score['reason']}")
        elif score["n"] < row["n"]:
            remarks.append(f"{name} reads the first {score['n']} questions.")
    return remarks
