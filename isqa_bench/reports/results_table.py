"""Results as a table for the terminal."""

import fnmatch
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import pandas as pd

from ..interfaces.game import AnyGame
from ..interfaces.loading import load_game
from ..store.finished import SEEN, oracle_in, places_of, seen_notices, title_of, who_played
from ..store.sharing import sharing_notices
from .numbers import decimals_for, gaps, p_value, with_interval

Row = Mapping[str, Any]


def results_table(rows: Sequence[Row]) -> str:
    by_game = groupby(sorted(rows, key=lambda row: row["game"]), lambda row: row["game"])
    return "\n\n".join(_of_one_game(load_game(name), list(own)) for name, own in by_game)


def _of_one_game(game: AnyGame, rows: Sequence[Row]) -> str:
    words = game.wording
    tables = [*map(_tall, rows)] if words.tall else [_wide(game, rows)]
    metrics = {name for row in rows for name in row["metrics"]}
    parts = [text for pattern, text in words.columns.items() if fnmatch.filter(metrics, pattern)]
    parts += [words.legend.strip(), f"[low, high]: 95% interval, over {words.units}."]
    legend = "\n".join(filter(None, parts))
    remarks = [remark for row in rows for remark in _remarks(game, row)]
    if len({(row["suite"], row["n"]) for row in rows}) > len({row["suite"] for row in rows}):
        remarks.append(f"The runs differ in n. `report` compares them on the same {words.item}s.")
    remarks += gaps(each for row in rows for each in _scores(row, words.tall))
    return "\n\n".join([*tables, "\n".join([legend, *dict.fromkeys(remarks)])])


def _wide(game: AnyGame, rows: Sequence[Row]) -> str:
    decimals = _decimals(rows)
    heading, teams = teams_frame(game, rows)
    scores = pd.DataFrame([_cells(game, row, decimals) for row in rows]).fillna("")
    return f"{heading}\n\n{pd.concat([teams, scores], axis=1).to_string(index=False)}"


def teams_frame(game: AnyGame, rows: Sequence[Row]) -> tuple[str, pd.DataFrame]:
    """What all the runs share, and a line for each. That always has its first and last player."""
    heads = pd.DataFrame([_head(row) for row in rows]).fillna("")
    everyone = {name: each for row in rows for name, each in row.items()}
    teams, grouped = who_played(everyone), [e.kind for e in game.declaration.seats if e.many]
    between = (each for each in places_of(everyone)[1:-1] if not each.startswith((*grouped,)))
    names = ("suite", "split", *between, "n")
    shared = [name for name in names if heads[name].nunique() == 1]
    heading = ", ".join(f"{name} {heads[name][0]}" for name in shared if heads[name][0])
    order = [name for name in ("suite", "split", "n", *teams, "settings") if name not in shared]
    return heading, heads[[name for name in order if heads[name].any()]].copy()


def _decimals(rows: Sequence[Row]) -> dict[str, int]:
    """For each metric, enough to give its largest value three figures."""
    largest: dict[str, float] = {}
    for row in rows:
        for name, score in row["metrics"].items():
            size = abs(score.get("high") or score["value"] or 0)
            largest[name] = max(largest.get(name, 0), size)
    return {name: decimals_for(size) for name, size in largest.items()}


def _head(row: Row) -> dict[str, str]:
    named = {**{key: row[key] for key in ("suite", "split", "n")}, **who_played(row)}
    cells = {name: "" if value is None else str(value) for name, value in named.items()}
    if place := oracle_in(row):
        cells[place] += "*"
    for role in (role for role, marks in row["marks"].items() if SEEN in marks):
        cells[role] += " (seen)"
    return {**cells, "settings": " ".join(f"{k}={value}" for k, value in row["params"].items())}


def _cells(game: AnyGame, row: Row, decimals: Mapping[str, int]) -> dict[str, str]:
    cells = {}
    for name, score in row["metrics"].items():
        cells[name] = _text(score, decimals[name])
        for group, part in score.get("by", {}).items():
            column = group if name == game.ranking.metric else f"{name} {group}"
            cells[column] = _text({**part, "low": None}, decimals[name])
    return {**cells, **({"unanswered": str(count)} if (count := _unanswered(row)) else {})}


def _tall(row: Row) -> str:
    """A line for each metric and part, and a column for each group."""
    lines = {}
    for name, score in row["metrics"].items():
        decimals = 1 if abs(score["value"] or 0) > 1 else 3
        groups = {"all": score, **score.get("by", {})}
        lines[name] = {group: _text(each, decimals) for group, each in groups.items()}
        for part, whole in score.get("parts", {}).items():
            if whole["value"] is not None:
                own = {group: each["parts"][part] for group, each in groups.items()}
                lines[f"  {name} {part}"] = {g: _text(each, decimals) for g, each in own.items()}
    heading = f"{title_of(row)}: {row['n']} games of {row['suite']}, split {row['split']}"
    return f"{heading}\n\n{pd.DataFrame.from_dict(lines, 'index').fillna('').to_string()}"


def _text(score: Row, decimals: int) -> str:
    tested = f" p {p_value(score['p'])}" if "p" in score else ""
    return "null" if score["value"] is None else with_interval(score, decimals) + tested


def _scores(row: Row, with_groups: bool) -> Iterator[tuple[str, Row]]:
    """A metric's groups and parts are named only where it has an interval itself."""
    for name, score in row["metrics"].items():
        yield name, score
        if with_groups and "no_interval" not in score:
            for group, own in {"": score, **score.get("by", {})}.items():
                for part, each in {"": own, **own.get("parts", {})}.items():
                    yield " ".join(filter(None, [name, part, group and f"({group})"])), each


def _unanswered(row: Row) -> int:
    return max(int(score.get("unanswered", 0)) for score in row["metrics"].values())


def _remarks(game: AnyGame, row: Row) -> Iterator[str]:
    items = f"{game.wording.item}s"
    if row["oracle"]:
        yield f"* sees {game.wording.truth}, so it is not comparable."
    yield from (f"(seen): {notice}" for notice in seen_notices(row))
    yield from game.remarks(row)
    yield from sharing_notices(row)
    if _unanswered(row):
        yield f"unanswered: {items} with no readable answer, which score 0."
    for name, score in row["metrics"].items():
        if score["value"] is None:
            yield f"{name} is null: {score['reason']}"
        elif score["n"] < row["n"]:
            yield f"{name} reads the first {score['n']} {items}."
