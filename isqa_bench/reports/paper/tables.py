"""A report's tables, and the same numbers as rows for its CSV files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from isqa_bench.interfaces.transcripts import INVALID
from isqa_bench.results.comparison import NO_VERDICT, SIGNIFICANCE
from isqa_bench.results.runs import row_of
from isqa_bench.store.finished import SEEN, SEEN_NOTE, FinishedRun
from isqa_bench_registry.errors import IsqaError

from ..document import Bold, Table
from ..escaping import CsvRow
from ..numbers import (
    counted,
    decimals_for,
    difference_text,
    invalid_text,
    missing_statistics,
    number,
    with_interval,
)
from .baselines import MethodDifference
from .frontier import front_of, points_of
from .methods import Cell, Method, by_seed
from .report import CellScore, Report

# Scores a run's metric again, on the episodes with the given ids.
Rescore = Callable[[FinishedRun, str, Sequence[str]], Mapping[str, Any]]


def score_rows(report: Report) -> list[CsvRow]:
    """Return the rows of results.csv."""
    return [
        {**_csv_head(report, method, position, metric), **asdict(report.estimate(cell, metric))}
        for metric in report.metrics
        for method in report.methods
        for position, cell in method.cells.items()
    ]


def group_rows(report: Report, metric: str) -> list[CsvRow]:
    """Return the rows of by-type.csv."""
    return [
        {**method.columns, **report.axis.csv_cell(position), "metric": metric, "group": group}
        | asdict(report.estimate(cell, metric, group))
        for method in report.methods
        for position, cell in method.cells.items()
        for group in _groups(report, cell, metric)
    ]


def difference_rows(report: Report, metric: str, lines: Sequence[MethodDifference]) -> list[CsvRow]:
    """Return one metric's rows of differences.csv."""
    return [
        {
            **_csv_head(report, line.method, line.position, metric),
            "baseline": report.label(line.baseline),
            **asdict(line.difference),
            "p": None if line.difference.no_verdict else line.difference.p,
        }
        for line in lines
    ]


def scores_table(report: Report, metric: str) -> Table:
    """Return a table with a row for each method and a column for each position on the axis."""
    rows = {method: _name_cells(report, method) for method in report.methods}
    seeds = {method: {len(by_seed(cell)) for cell in method.cells.values()} for method in rows}
    if any(counts != {1} for counts in seeds.values()):
        for method, cells in rows.items():
            cells["seeds"] = " or ".join(map(str, sorted(seeds[method])))
    scores: list[CellScore] = []
    for position in report.positions:
        column = {
            method: report.estimate(method.cells[position], metric)
            for method in rows
            if position in method.cells
        }
        heading = report.heading(position, metric)
        _add_column(report, metric, rows, heading, column)
        for method in column:
            cell = method.cells[position]
            rows[method][heading] = _with_invalid(report, cell, metric, rows[method][heading])
        scores += column.values()
    subject = f"{report.display_name(metric)}{_by_axis(report)}"
    return _captioned(report, metric, subject, [*rows.values()], scores)


def frontier_table(report: Report, metric: str) -> tuple[Table, list[CsvRow]]:
    """Return each run's score beside its measured x, with the Pareto front, and its CSV rows."""
    points, x_metric, axis = points_of(report, metric), str(report.x_metric), report.axis
    front, lines, csv_rows = front_of(report, metric, points), [], []
    decimals = {name: _decimals(report, name) for name in (x_metric, metric)}
    for point in points:
        line = _name_cells(report, point.method)
        if axis.name and point.method.runs[0].setting(str(point.method.runs[0].axis)):
            line[report.display_name(axis.name)] = axis.ticks[point.position]
        line[report.display_name(x_metric)] = number(point.x.value, decimals[x_metric])
        text = _score_text(point.y, decimals[metric], report.is_study)
        cell = point.method.cells[point.position]
        line[report.display_name(metric)] = _with_invalid(report, cell, metric, text)
        lines.append(line | {"Pareto front": "yes" if point in front else ""})
        head = _csv_head(report, point.method, point.position, metric)
        csv_rows.append(
            {**head, x_metric: point.x.value, **asdict(point.y), "pareto": point in front}
        )
    subject = f"{report.display_name(metric)} against mean {report.display_name(x_metric)}"
    table = _captioned(report, metric, subject, lines, [point.y for point in points])
    caption = f"{table.caption} The front is of the means, whether or not a lead is significant."
    return replace(table, caption=caption), csv_rows


def groups_table(report: Report, metric: str) -> Table:
    """Return a table with a block of rows for each position and a column for each group."""
    lines: list[dict[str, str]] = []
    scores: list[CellScore] = []
    axis = report.axis
    for position in report.positions:
        cells = {
            method: method.cells[position] for method in report.methods if position in method.cells
        }
        head = {report.display_name(axis.name): axis.ticks[position]} if axis.name else {}
        rows = {method: head | _name_cells(report, method) for method in cells}
        groups = {method: ["", *_groups(report, cell, metric)] for method, cell in cells.items()}
        for group in sorted(set().union(*groups.values())):
            column = {
                method: report.estimate(cell, metric, group)
                for method, cell in cells.items()
                if group in groups[method]
            }
            _add_column(report, metric, rows, report.display_name(group) or "all", column)
            scores += column.values()
        lines += rows.values()
    subject = f"{report.display_name(metric)} for each type of {report.words.item}"
    return _captioned(report, metric, subject, lines, scores)


def differences_table(report: Report, metric: str, lines: Sequence[MethodDifference]) -> Table:
    """Return a table of each method's differences from its baseline."""
    decimals = _decimals(report, metric)
    positions = sorted({line.position for line in lines})
    empty = {report.heading(position, metric): "-" for position in positions}
    rows: dict[Method, dict[str, str]] = {}
    for line in lines:
        text = difference_text(line.difference, decimals, starred=True)
        if line.difference.no_verdict:
            text += f" ({NO_VERDICT})"
        if report.is_study:
            text += f" (n = {line.difference.n:,})"
        head = _name_cells(report, line.method) | {"baseline": report.label(line.baseline)}
        rows.setdefault(line.method, head | empty)[report.heading(line.position, metric)] = text
    sample = "the n answers to questions that both had"
    if not report.is_study:
        sample = _sample_size(report, metric)
    caption = [
        f"{report.display_name(metric)} minus the baseline's{_by_axis(report, ',')}, paired on "
        f"{sample}. Brackets: 95% interval over {report.words.units}, and over training seeds "
        "where there are several."
    ]
    if tested := lines[0].family_size:
        caption.append(f"*: significant, with {SIGNIFICANCE} for {counted(tested, 'difference')}.")
    caption += missing_statistics((metric, line.difference) for line in lines)
    text_columns = [*map(report.display_name, report.varying), "baseline"]
    return Table(" ".join(caption), list(rows.values()), text_columns)


def by_run_table(report: Report, rescore: Rescore) -> tuple[Table, list[CsvRow]]:
    """Return a table with a row for each run, and its rows for by-run.csv.

    It has the metrics that are not means. For a study it has all metrics, for each participant.
    """
    folders = (folder for method in report.methods for run in method.runs for folder in run.folders)
    runs = [*map(FinishedRun, folders)]
    heads = [*map(_run_head, runs)]
    cells = [{**head, "episodes": str(len(run.ids))} for head, run in zip(heads, runs, strict=True)]
    lines: list[CsvRow] = []
    caption = ["Each run, on the episodes that it holds. Brackets: 95% interval."]
    for metric in _by_run_metrics(report, runs):
        scores = _run_scores(runs, metric, None if report.is_study else rescore, caption)
        decimals = decimals_for(max((abs(score["value"]) for score in scores.values()), default=0))
        for index, score in scores.items():
            cells[index][metric] = with_interval(score, decimals)
            figures = {key: score.get(key) for key in ("value", "low", "high", "n", "no_interval")}
            lines.append({**heads[index], "metric": metric, **figures})
    caption += missing_statistics((str(line["metric"]), line) for line in lines)
    printed = [_renamed_cells(report, row) for row in cells]
    text_columns = {*map(report.display_name, set().union(*heads))}
    return Table(" ".join(caption), printed, text_columns), lines


def _by_run_metrics(report: Report, runs: Sequence[FinishedRun]) -> list[str]:
    metrics = report.metrics + report.pooled_metrics if report.is_study else report.pooled_metrics
    return metrics or list(dict.fromkeys(metric for run in runs for metric in run.metrics))


def _renamed_cells(report: Report, cells: Mapping[str, str]) -> dict[str, str]:
    return {report.display_name(column): report.display_name(cells[column]) for column in cells}


def _run_scores(
    runs: Sequence[FinishedRun], metric: str, rescore: Rescore | None, notes: list[str]
) -> dict[int, Mapping[str, Any]]:
    """Return each run's score by its index. With `rescore`, all are over the same episodes."""
    scores = {
        index: run.result["metrics"][metric]
        for index, run in enumerate(runs)
        if metric in run.metrics
    }
    read = [runs[index].ids[: score["n"]] for index, score in scores.items()]
    in_all = set(read[0]).intersection(*read)
    shared = [id for id in read[0] if id in in_all]
    if not rescore or all(len(ids) == len(shared) for ids in read):
        return scores
    try:
        rescored = {index: rescore(runs[index], metric, shared) for index in scores}
    except IsqaError as error:
        notes.append(f"{metric} is left out, since the runs differ in length: {error}")
        return {}
    notes.append(f"{metric} is over the {len(shared):,} episodes that all runs share.")
    return {index: score for index, score in rescored.items() if score["value"] is not None}


def _run_head(run: FinishedRun) -> dict[str, str]:
    row = row_of(run)
    head = {**row.agents, **row.flags, **run.public_params}
    if row.marked(SEEN):
        head["note"] = SEEN_NOTE
    return {key: str(value) for key, value in head.items() if value is not None}


def _csv_head(report: Report, method: Method, position: float, metric: str) -> CsvRow:
    head: CsvRow = {**method.columns}
    if any(other.has_seen_the_data for other in report.methods):
        head["trained_on_these_photos"] = method.has_seen_the_data
    if any(INVALID in run.values for other in report.methods for run in other.runs):
        head[INVALID] = report.invalid(method.cells[position], report.game.ranking.metric)
    return {**head, **report.axis.csv_cell(position), "metric": metric}


def _groups(report: Report, cell: Cell, metric: str) -> list[str]:
    """Return the groups, such as answer types, in which a cell has any answers."""
    answers, groups = report.answers(cell, metric), cell[0].groups[metric].items()
    return sorted(name for name, members in groups if name and not members.isdisjoint(answers))


def _add_column(
    report: Report,
    metric: str,
    rows: Mapping[Method, dict[str, str]],
    heading: str,
    scores: Mapping[Method, CellScore],
) -> None:
    """Add a column of scores to the rows. The best as printed is bold, among those that compete."""
    decimals = _decimals(report, metric)
    merits = {
        method: report.direction(metric) * float(number(score.value, decimals))
        for method, score in scores.items()
        if method.competes
    }
    best = max(merits.values()) if len({*merits.values()}) > 1 else None
    for method, cells in rows.items():
        text = _score_text(scores[method], decimals, report.is_study) if method in scores else "-"
        cells[heading] = Bold(text) if method in merits and merits[method] == best else text


def _score_text(score: CellScore, decimals: int, with_count: bool) -> str:
    text = with_interval(vars(score), decimals)
    if score.sd is not None:
        text = f"{number(score.value, decimals)} \N{PLUS-MINUS SIGN} {number(score.sd, decimals)}"
    return f"{text} (n = {score.n:,})" if with_count else text


def _with_invalid(report: Report, cell: Cell, metric: str, score: str) -> str:
    """Add the rate of invalid replies to a score, which stays bold if it was."""
    invalid = report.invalid(cell, metric)
    return score if invalid is None else type(score)(f"{score} ({invalid_text(invalid)})")


def _captioned(
    report: Report,
    metric: str,
    subject: str,
    rows: list[dict[str, str]],
    scores: Sequence[CellScore],
) -> Table:
    sample, clusters = _sample_size(report, metric), report.words.units
    caption = [f"{subject}, on {sample}."]
    if any(score.sd is None for score in scores):
        caption.append(f"Brackets: 95% interval over {clusters}.")
    if any(score.sd is not None for score in scores):
        caption.append("\N{PLUS-MINUS SIGN}: standard deviation over training seeds.")
    if any(isinstance(cell, Bold) for row in rows for cell in row.values()):
        best = "highest" if report.direction(metric) > 0 else "lowest"
        caption.append(f"Bold: the {best} mean, whether or not its lead is significant.")
    caption += missing_statistics((metric, vars(score)) for score in scores if score.sd is None)
    return Table(" ".join(caption), rows, [*map(report.display_name, report.varying)])


def _by_axis(report: Report, comma: str = "") -> str:
    return f"{comma} by {report.display_name(report.axis.name)}" if report.axis.name else ""


def _name_cells(report: Report, method: Method) -> dict[str, str]:
    """Return the cells that name a method, with notes on oracles and on training data."""
    seen = {role for run in method.runs for role, marks in run.row.marks.items() if SEEN in marks}
    if seen.difference(report.varying):  # that agent is in every row, and has no column
        seen.add(report.varying[-1])
    cells = {}
    for column in report.varying:
        text = report.display_name(method.columns[column])
        if column == method.oracle_role:
            text += " (oracle)"
        cells[report.display_name(column)] = f"{text} ({SEEN_NOTE})" if column in seen else text
    return cells


def _decimals(report: Report, metric: str) -> int:
    cells = (cell for method in report.methods for cell in method.cells.values())
    return decimals_for(max(abs(report.scores(cell, metric).mean()) for cell in cells))


def _sample_size(report: Report, metric: str) -> str:
    if report.is_study:
        return "each cell's own n answers, so two cells may differ in their questions"
    answers = report.answers(report.methods[0].runs, metric)
    words, clusters = report.words, report.clusters(answers).count
    size = f"{len(answers):,} {words.item}s"
    if clusters < len(answers) or words.unit != words.item:
        size += f" ({clusters:,} {words.units})"
    return size
