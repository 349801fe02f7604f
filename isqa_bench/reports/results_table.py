"""Format rows of results as a table for the terminal."""

import fnmatch
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

import pandas as pd

from isqa_bench_registry.games import places_in

from ..interfaces.game import AnyGame
from ..interfaces.loading import load_game, wording_of
from ..interfaces.transcripts import INVALID
from ..results.rows import ResultRow, Score
from ..store.finished import SEEN, seen_notices
from ..store.manifest import sharing_notices
from .numbers import decimals_for, missing_statistics, p_value, with_interval

_WIDEST_SETTINGS = 40  # characters
_USAGE_LEGEND = {
    "invalid": "invalid: % of the model's replies that were truncated, refused or unparsable.",
    "tokens": "tokens: in and out, for each episode, whether or not its replies were cached.",
    "usd": "usd: what those tokens cost, for each episode.",
}


def results_table(rows: Sequence[Mapping[str, object]]) -> str:
    """Return a table with its legend for each game. The rows are in their JSON form."""
    results = sorted(map(ResultRow.from_json, rows), key=attrgetter("game"))
    by_game = groupby(results, attrgetter("game"))
    return "\n\n".join(_game_table(load_game(name), list(group)) for name, group in by_game)


def teams_frame(game: AnyGame, rows: Sequence[ResultRow]) -> tuple[str, pd.DataFrame]:
    """Return a heading with what all rows share, and a frame with what tells them apart.

    The first and the last role always stay in the frame, as does a role that may have many agents.
    """
    cells = pd.DataFrame([_team_cells(row) for row in rows]).fillna("")
    roles = places_in(game.declaration, {role: "" for row in rows for role in row.agents})
    grouped = tuple(seat.kind for seat in game.declaration.seats if seat.many)
    middle = [role for role in roles[1:-1] if not role.startswith(grouped)]
    shared = [name for name in ("suite", "split", *middle, "n") if cells[name].nunique() == 1]
    heading = ", ".join(f"{name} {cells[name][0]}" for name in shared if cells[name][0])
    lines, cells["settings"] = _split_settings(rows)
    heading = "\n".join([heading, *lines])
    flags = (flag.name for flag in game.declaration.flags if flag.name in cells)
    order = ("suite", "split", "n", *roles, *flags, "settings")
    columns = [name for name in order if name not in shared and cells[name].any()]
    return heading, cells[columns].copy()


def _game_table(game: AnyGame, rows: Sequence[ResultRow]) -> str:
    words = wording_of(game, rows[0].suite)
    tables = [*map(_tall_table, rows)] if words.tall else [_wide_table(game, rows)]
    metrics = dict.fromkeys(name for row in rows for name in row.metrics)
    tables += filter(None, (_repetitions_table(game, rows, name) for name in metrics))
    legend = [text for pattern, text in words.columns.items() if fnmatch.filter(metrics, pattern)]
    legend += [text for name, text in _USAGE_LEGEND.items() if name in metrics]
    legend += [words.legend.strip(), f"[low, high]: 95% interval, over {words.units}."]
    remarks = [remark for row in rows for remark in _remarks(game, row)]
    if len({(row.suite, row.n) for row in rows}) > len({row.suite for row in rows}):
        remarks.append(f"The runs differ in n. `report` compares them on the same {words.item}s.")
    remarks += missing_statistics(named for row in rows for named in _named_scores(row, words.tall))
    return "\n\n".join([*tables, "\n".join([*filter(None, legend), *dict.fromkeys(remarks)])])


def _wide_table(game: AnyGame, rows: Sequence[ResultRow]) -> str:
    """Return one table with a line for each run and a column for each metric."""
    decimals = _decimals(rows)
    heading, teams = teams_frame(game, rows)
    scores = pd.DataFrame([_score_cells(game, row, decimals) for row in rows]).fillna("")
    return f"{heading}\n\n{pd.concat([teams, scores], axis=1).to_string(index=False)}"


def _repetitions_table(game: AnyGame, rows: Sequence[ResultRow], metric: str) -> str | None:
    """Return a metric's mean in each repetition, if its episodes have repeated trials."""
    rows = [row for row in rows if "repeated" in row.metrics.get(metric, {})]
    if not rows:
        return None
    decimals = _decimals(rows)[metric]
    means = [
        {name: _score_text({**score, "low": None}, decimals) for name, score in by.items()}
        for by in (row.metrics[metric]["by"] for row in rows)
    ]
    table = pd.concat([teams_frame(game, rows)[1], pd.DataFrame(means).fillna("")], axis=1)
    return f"{metric} by repetition\n\n{table.to_string(index=False)}"


def _tall_table(row: ResultRow) -> str:
    """Return one run's table, with a line for each metric and part, and a column for each group."""
    lines = {}
    for name, score in row.metrics.items():
        size = abs(score["value"] or 0)
        decimals = (
            decimals_for(size) if "total" in score else 1 if size > 1 or name == INVALID else 3
        )
        groups = {"all": score, **score.get("by", {})}
        lines[name] = {group: _score_text(groups[group], decimals) for group in groups}
        if "total" in score:
            lines[f"{name} in all"] = {"all": _total_text(score["total"])}
        for part, overall in score.get("parts", {}).items():
            if overall["value"] is not None:
                lines[f"  {name} {part}"] = {
                    group: _score_text(groups[group]["parts"][part], decimals) for group in groups
                }
    heading = f"{row.title}: {row.n} episodes of {row.suite}, split {row.split}"
    return f"{heading}\n\n{pd.DataFrame.from_dict(lines, 'index').fillna('').to_string()}"


def _decimals(rows: Sequence[ResultRow]) -> dict[str, int]:
    """Return, for each metric, the decimals that give its largest value three figures."""
    largest: dict[str, float] = {}
    for row in rows:
        for name, score in row.metrics.items():
            size = abs(score.get("high") or score["value"] or 0)
            largest[name] = max(largest.get(name, 0), size)
    return {name: 1 if name == INVALID else decimals_for(size) for name, size in largest.items()}


def _team_cells(row: ResultRow) -> dict[str, str]:
    values = {"suite": row.suite, "split": row.split, "n": row.n, **row.agents, **row.flags}
    cells = {name: "" if value is None else str(value) for name, value in values.items()}
    if oracle := row.oracle_role:
        cells[oracle] += "*"
    for role, marks in row.marks.items():
        if SEEN in marks:
            cells[role] += " (seen)"
    return cells


def _split_settings(rows: Sequence[ResultRow]) -> tuple[list[str], list[str]]:
    """Return lines for the heading, and each row's cell of settings.

    The settings that all rows share go in the heading if they would push the scores off the screen.
    """
    settings = [[f"{key}={value}" for key, value in row.params.items()] for row in rows]
    shared = [text for text in settings[0] if all(text in others for others in settings)]
    if len(" ".join(shared)) <= _WIDEST_SETTINGS:
        shared = []
    lines = textwrap.wrap(" ".join(shared), 100, break_long_words=False, break_on_hyphens=False)
    return lines, [" ".join(text for text in own if text not in shared) for own in settings]


def _score_cells(game: AnyGame, row: ResultRow, decimals: Mapping[str, int]) -> dict[str, str]:
    cells = {}
    for name, score in row.metrics.items():
        cells[name] = _score_text(score, decimals[name])
        if "total" in score:
            cells[f"{name} in all"] = _total_text(score["total"])
        for group, group_score in ({} if "repeated" in score else score.get("by", {})).items():
            column = group if name == game.ranking.metric else f"{name} {group}"
            cells[column] = _score_text({**group_score, "low": None}, decimals[name])
    if unanswered := _unanswered(row):
        cells["unanswered"] = str(unanswered)
    return cells


def _total_text(total: float) -> str:
    return f"{total:,}" if isinstance(total, int) else f"{total:,.4f}"


def _score_text(score: Score, decimals: int) -> str:
    if score["value"] is None:
        return "null"
    text = with_interval(score, decimals)
    return f"{text} p {p_value(score['p'])}" if "p" in score else text


def _named_scores(row: ResultRow, with_groups: bool) -> Iterator[tuple[str, Score]]:
    """Yield a row's scores. Groups and parts are included only if their metric has an interval."""
    for name, score in row.metrics.items():
        yield name, score
        if with_groups and "no_interval" not in score:
            for group, group_score in {"": score, **score.get("by", {})}.items():
                for part, part_score in {"": group_score, **group_score.get("parts", {})}.items():
                    yield " ".join(filter(None, [name, part, group and f"({group})"])), part_score


def _unanswered(row: ResultRow) -> int:
    return max(int(score.get("unanswered", 0)) for score in row.metrics.values())


def _remarks(game: AnyGame, row: ResultRow) -> Iterator[str]:
    items, stored = f"{wording_of(game, row.suite).item}s", row.to_json()
    if row.oracle:
        yield f"* sees {game.wording.truth}, so it is not comparable."
    yield from (f"(seen): {notice}" for notice in seen_notices(stored))
    yield from game.remarks(stored)
    yield from sharing_notices(stored)
    if _unanswered(row):
        yield f"unanswered: {items} with no readable answer, which score 0."
    for name, score in row.metrics.items():
        if score["value"] is None:
            yield f"{name} is null: {score['reason']}"
        elif score["n"] < row.n:
            yield f"{name} reads the first {score['n']} {items}."
        if score.get("truncated"):
            yield "Some replies ran out of tokens, and so were invalid: raise max_tokens."
        if invalid := score.get("invalid"):
            yield f"{name}: {invalid} of its {score['n']} replies were invalid, and score 0."
