"""Results for the terminal: a table for each run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from ..reports.figures import gaps, with_interval
from ..store.finished import title_of

Row = Mapping[str, Any]

_LEGEND = (
    "wr: games won; wr@N: by guess N; swr: or with a synonym. frs: thumbs heeded.\n"
    "aao: the guesser's actions that overlap the drawer's. mats, mmd: lower is nearer people.\n"
    "[low, high]: 95% interval, over words."
)


def results_table(rows: Sequence[Row]) -> str:
    blocks = []
    for row in rows:
        heading = f"{title_of(row)}: {row['n']} games of {row['suite']}, split {row['split']}"
        table = pd.DataFrame.from_dict(dict(_lines(row)), "index").fillna("")
        blocks.append("\n".join([heading, "", table.to_string()]))
    remarks = dict.fromkeys(remark for row in rows for remark in _remarks(row))
    lacking = gaps(each for row in rows for each in _scores(row))
    return "\n\n".join([*blocks, "\n".join([_LEGEND, *remarks, *lacking])])


def _scores(row: Row) -> Iterator[tuple[str, Row]]:
    """A metric's groups and parts are named only where it has an interval itself."""
    for name, score in row["metrics"].items():
        yield name, score
        if "no_interval" not in score:
            for group, own in {"": score, **score.get("by", {})}.items():
                for part, each in {"": own, **own.get("parts", {})}.items():
                    yield " ".join(filter(None, [name, part, group and f"({group})"])), each


def _lines(row: Row) -> Iterator[tuple[str, dict[str, str]]]:
    for name, score in row["metrics"].items():
        decimals, groups = 1 if name == "seconds" else 3, {"all": score, **score.get("by", {})}
        yield name, {group: _text(each, decimals) for group, each in groups.items()}
        for part, whole in score.get("parts", {}).items():
            if whole["value"] is not None:
                yield (
                    f"  {name} {part}",
                    {g: _text(e["parts"][part], decimals) for g, e in groups.items()},
                )


def _text(score: Row, decimals: int) -> str:
    return "null" if score["value"] is None else with_interval(score, decimals)


def _remarks(row: Row) -> Iterator[str]:
    if row["shared"]:
        yield f"{row['drawer']} and {row['guesser']} share {' and '.join(row['shared'])}."
    if "knows-list" in row["marks"].get("guesser", ()):
        yield f"The guesser {row['guesser']} knows the word list."
    for name, score in row["metrics"].items():
        if score["value"] is None:
            yield f"{name} is null: {score['reason']}"
