"""Assemble the files of a report."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from isqa_bench.interfaces.game import AnyEpisode
from isqa_bench.store.finished import seen_notices
from isqa_bench.store.manifest import sharing_notices
from isqa_bench.store.run import RunFolder
from isqa_bench_registry.errors import InputError

from ..document import Block, Table, to_latex_float, to_markdown
from ..escaping import CsvRow, to_csv
from ..selection import public_notices
from . import cross_play, figures, repetitions, tables
from .baselines import compare_methods, find_baselines
from .methods import Method
from .report import Report
from .runs import RunScores

_MOST_METHODS = 7  # as many examples as fit across a page


def report_files(
    report: Report,
    baseline: str | None,
    position: float | None,
    example_count: int,
    open_dataset: Callable[[], object] | None,
    rescore: tables.Rescore,
) -> dict[str, bytes]:
    """Return the content of each file. The example episodes are those at `position`."""
    baselines = find_baselines(report, baseline) if baseline else {}
    _add_notices(report, baselines)
    position = _example_position(report, position)
    examples = _examples(report, position, example_count, open_dataset)
    pdfs = {"games.pdf": figures.examples_pdf(report.game, examples)}
    pdfs |= {f"{metric}.pdf": figures.scores_pdf(report, metric) for metric in report.metrics}
    named_tables, csv_rows = _tables(report, baselines)
    for files in (
        _cross_play(report, position),
        _by_repetition(report, position, baselines, open_dataset),
    ):
        named_tables |= files.tables
        csv_rows |= files.csv_rows
        pdfs |= files.pdfs
    if report.is_study or report.pooled_metrics:
        named_tables["by-run"], csv_rows["by-run"] = tables.by_run_table(report, rescore)
    blocks: list[Block] = [
        _shared_setting(report),
        *dict.fromkeys(report.notices),
        *named_tables.values(),
        _figures_note(report, position),
    ]
    texts = {"report.md": to_markdown("Report", blocks)}
    texts |= {f"{name}.csv": to_csv(rows) for name, rows in csv_rows.items()}
    texts |= {f"{name}.tex": to_latex_float(table, name) for name, table in named_tables.items()}
    return {name: text.encode() for name, text in texts.items()} | pdfs


def _tables(
    report: Report, baselines: Mapping[Method, Method]
) -> tuple[dict[str, Table], dict[str, list[CsvRow]]]:
    """Return the tables of means and the rows of the CSV files, by the stems of their names."""
    named_tables: dict[str, Table] = {}
    csv_rows = {"results": tables.score_rows(report)}
    if report.x_metric and (scored := [name for name in report.metrics if name != report.x_metric]):
        named_tables["pareto"], csv_rows["pareto"] = tables.frontier_table(report, scored[0])
    for metric in report.metrics:
        named_tables[metric] = tables.scores_table(report, metric)
        if metric == report.game.ranking.metric and (rows := tables.group_rows(report, metric)):
            named_tables[f"{metric}-by-type"] = tables.groups_table(report, metric)
            csv_rows["by-type"] = rows
        if lines := compare_methods(report, baselines, metric):
            named_tables[f"{metric}-differences"] = tables.differences_table(report, metric, lines)
            rows = tables.difference_rows(report, metric, lines)
            csv_rows.setdefault("differences", []).extend(rows)
    return named_tables, csv_rows


@dataclass(frozen=True)
class _Section:
    """The tables and CSV rows of a part of a report by their stems, and its figures by name."""

    tables: dict[str, Table] = field(default_factory=dict)
    csv_rows: dict[str, list[CsvRow]] = field(default_factory=dict)
    pdfs: dict[str, bytes] = field(default_factory=dict)


def _cross_play(report: Report, position: float) -> _Section:
    section, axis = _Section(), report.axis
    where = f"at {axis.name} {axis.ticks[position]}" if axis.name else ""
    for index, matrix in enumerate(cross_play.matrices_at(report, position), start=1):
        name = "cross-play" if index == 1 else f"cross-play-{index}"
        section.tables[name] = cross_play.matrix_table(report, matrix, where)
        section.csv_rows.setdefault("cross-play", []).extend(cross_play.matrix_rows(report, matrix))
        section.pdfs[f"{name}.pdf"] = figures.matrix_pdf(report, matrix)
    return section


def _by_repetition(
    report: Report,
    position: float,
    baselines: Mapping[Method, Method],
    open_dataset: Callable[[], object] | None,
) -> _Section:
    section = _Section()
    for metric in report.repetitions:
        name = f"{metric}-by-repetition"
        curves = repetitions.curves_of(report, metric, position, open_dataset)
        section.tables[name], rows = repetitions.curves_table(report, metric, curves)
        section.csv_rows.setdefault("by-repetition", []).extend(rows)
        section.pdfs[f"{name}.pdf"] = figures.repetitions_pdf(report, metric, curves)
        if table := repetitions.differences_table(report, metric, position, baselines):
            section.tables[f"{name}-differences"] = table
    return section


def _add_notices(report: Report, baselines: Mapping[Method, Method]) -> None:
    for method, baseline in baselines.items():
        position = min(method.cells.keys() & baseline.cells.keys())
        runs = [baseline.cells[position][0].summary, method.cells[position][0].summary]
        report.notices += public_notices(runs, with_settled=False)
    for method in report.methods:
        for cell in method.cells.values():
            row = cell[0].row.to_json()
            report.notices += [*sharing_notices(row), *seen_notices(row)]


def _shared_setting(report: Report) -> str:
    data = report.first.data
    keys = (key for key in ("suite", "version", "split", "seed") if data[key] is not None)
    facts = {key: data[key] for key in keys} | {"data digest": data["digest"][:12]}
    for column, text in report.methods[0].columns.items():
        if text and all(method.columns[column] == text for method in report.methods):
            facts[column] = text
    return "All rows share: " + ", ".join(f"{key} {value}" for key, value in facts.items()) + "."


def _figures_note(report: Report, position: float) -> str:
    words, axis = report.words, report.axis
    shown = f"the first {words.units}"
    if words.item != words.unit:
        shown = f"the first {words.item} of each of {shown}"
    if axis.name:
        shown += f", at {axis.name} {axis.ticks[position]}"
    return f"games.pdf shows {shown}. A figure's bars are the spread that its table gives."


def _example_position(report: Report, position: float | None) -> float:
    """Check the user's position, or choose the middle one of those that most methods have."""
    if position is None:
        counts = Counter(position for method in report.methods for position in method.cells)
        fullest = [value for value in report.positions if counts[value] == max(counts.values())]
        return fullest[len(fullest) // 2]
    if position not in report.positions:
        known = ", ".join(map(str, report.positions))
        raise InputError(f"--{report.axis.name} {position}: the runs have {known}.")
    return position


def _examples(
    report: Report, position: float, count: int, open_dataset: Callable[[], object] | None
) -> dict[str, list[AnyEpisode | None]]:
    """Return the same episodes for each method, chosen by their order and never by outcome."""
    methods = [method for method in report.methods if position in method.cells]
    if len(methods) > _MOST_METHODS:
        report.notices.append(f"games.pdf has room for the first {_MOST_METHODS} methods only.")
    runs = {report.label(method): method.cells[position][0] for method in methods[:_MOST_METHODS]}
    plays = Counter(id for run in runs.values() for id in run.played_in)
    first_of_cluster: dict[str, str] = {}
    for id in sorted(filter(plays.get, report.ids), key=lambda id: -plays[id]):
        first_of_cluster.setdefault(report.cluster_of[id], id)
    ids = list(first_of_cluster.values())[:count]

    def load(run: RunScores, id: str) -> AnyEpisode | None:
        chunks = RunFolder(run.played_in[id]).records([id]) if id in run.played_in else ()
        records = (record for chunk in chunks for record in chunk)
        return next((report.game.decode(record, open_dataset) for record in records), None)

    return {label: [load(run, id) for id in ids] for label, run in runs.items()}
