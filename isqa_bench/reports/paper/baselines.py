"""Find each method's baseline from `--baseline`, and compare the two."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isqa_bench.results.comparison import PairedScores, compare_family, count_tested
from isqa_bench.stats.paired import Difference
from isqa_bench.stats.spread import Floats
from isqa_bench.store.latest import LATEST
from isqa_bench_registry.errors import InputError

from ..escaping import latex_text, markdown_text, one_line
from .methods import Cell, Method
from .report import Report
from .runs import Answer


@dataclass(frozen=True)
class MethodDifference:
    """A method minus its baseline at one position. Its p is corrected for `family_size` tests."""

    method: Method
    baseline: Method
    position: float
    difference: Difference
    family_size: int


def find_baselines(report: Report, name: str) -> dict[Method, Method]:
    """Return each method's baseline.

    If several methods match the name, each other method gets the one with which it shares its
    remaining columns.
    """
    candidates = _candidates(report, name)
    baselines = {}
    for method in report.methods:
        if method in candidates:
            continue
        matches = [
            candidate
            for candidate, columns in candidates.items()
            if len(candidates) == 1 or _agree_elsewhere(report, method, candidate, columns)
        ]
        if len(matches) > 1:
            raise InputError(
                f"--baseline {name} could be {' or '.join(map(report.label, matches))}: add "
                "KEY=VALUE after a comma, or give a run's folder."
            )
        if matches and matches[0].cells.keys() & method.cells.keys():
            baselines[method] = matches[0]
        else:
            label = report.label(method)
            report.notices.append(f"{label} has no baseline at its {report.axis.name}s.")
    if not baselines:
        raise InputError(f"--baseline {name} leaves no method to compare with it.")
    return baselines


def compare_methods(
    report: Report, baselines: Mapping[Method, Method], metric: str
) -> list[MethodDifference]:
    """Test one metric's differences as a family. Runs that span several positions count once."""
    family: dict[tuple[Path, ...], PairedScores] = {}
    tested = []
    for method, baseline in baselines.items():
        for position in filter(baseline.cells.__contains__, method.cells):
            cells = method.cells[position], baseline.cells[position]
            key = tuple(run.folder for cell in cells for run in cell)
            if pair := family.get(key) or pair_cells(report, *cells, metric):
                family[key] = pair
                tested.append((method, baseline, position, key))
            else:
                where = f" at {position}" if report.axis.name else ""
                label, item = report.label(method), report.words.item
                report.notices.append(f"{label} shares no {item} with its baseline{where}.")
    differences = compare_family(family)
    family_size = count_tested(differences.values())
    return [
        MethodDifference(method, baseline, position, differences[key], family_size)
        for method, baseline, position, key in tested
    ]


def pair_cells(report: Report, cell: Cell, baseline: Cell, metric: str) -> PairedScores | None:
    """Pair two cells on the items that both have, each as often as people answered it."""
    sides = report.answers(cell, metric), report.answers(baseline, metric)
    shared = {id for id, _ in sides[0]} & {id for id, _ in sides[1]}
    answers = max(
        ([answer for answer in side if answer[0] in shared] for side in sides),
        key=lambda side: (len(side), any(person for _, person in side)),
    )
    if not answers:
        return None
    return PairedScores(
        report.clusters(answers),
        _scores_on(report, cell, metric, answers),
        _scores_on(report, baseline, metric, answers),
        report.bounds(metric),
    )


def _scores_on(report: Report, cell: Cell, metric: str, answers: Sequence[Answer]) -> Floats:
    """Return scores shaped [seeds, answers]. An answer that the cell lacks gets its item's mean."""
    cell_answers, scores = report.answers(cell, metric), report.scores(cell, metric)
    if cell_answers == answers:
        return scores
    by_answer, by_item = {}, defaultdict(list)
    for index, answer in enumerate(cell_answers):
        by_answer[answer] = [index]
        by_item[answer[0]].append(index)
    columns = (by_answer.get(answer, by_item[answer[0]]) for answer in answers)
    return np.stack([scores[:, indices].mean(1) for indices in columns], 1)


def _candidates(report: Report, name: str) -> dict[Method, set[str]]:
    """Return the methods that match a name, each with the columns that the name refers to."""
    candidates: dict[Method, set[str]] = {}
    for method in report.methods:
        if one_line(name) in _printed_labels(report, method):
            candidates[method] = set()
    if candidates:
        return candidates
    terms = [term.strip() for term in name.split(",")]
    for method in report.methods:
        matched = [_matching_columns(method, term) for term in terms]
        if all(
            columns or _is_folder_of(method, term)
            for columns, term in zip(matched, terms, strict=True)
        ):
            candidates[method] = set().union(*matched)
    if not candidates:
        known = "; ".join(map(report.label, report.methods))
        raise InputError(f"--baseline {name} names none of these methods: {known}.")
    return candidates


def _printed_labels(report: Report, method: Method) -> set[str]:
    """Return a method's labels as they appear in the terminal, in Markdown and in LaTeX."""
    return {
        printed
        for label in (report.label(method), report.label(method, renamed=False))
        for printed in (one_line(label), markdown_text(label, in_cell=True), latex_text(label))
    }


def _matching_columns(method: Method, term: str) -> set[str]:
    """Return the columns of a method that match one term, which is NAME or KEY=VALUE."""
    run = method.runs[0]
    if run.row.oracle:
        term = term.removesuffix(" (oracle)")
    key, value = term.split("=", 1) if "=" in term else ("", term)
    settings = [(name, str(setting)) for name, setting in run.row.params.items()]
    columns = {
        column
        for column, text in (*method.columns.items(), *settings)
        if value.lower() in (text.lower(), text.removesuffix(LATEST).lower())
    }
    if key:
        return {column for column in columns if key in (column, column.rpartition(".")[2])}
    return columns & {*run.roles, "pairing"}


def _is_folder_of(method: Method, path: str) -> bool:
    folders = (folder.resolve() for run in method.runs for folder in run.folders)
    return Path(path).resolve() in folders


def _agree_elsewhere(report: Report, method: Method, baseline: Method, named: set[str]) -> bool:
    """Return whether two methods agree in all columns that do not depend on the `named` ones."""
    named = {*named, *method.runs[0].people, *baseline.runs[0].people}
    seats = (seat for seat in report.game.declaration.seats if seat.kind in named)
    settled = [rule for seat in seats for rule in seat.settles]
    free = {*named, "run", "pairing", *settled, *(f"rules.{rule}" for rule in settled)}
    pairings = {method.columns.get("pairing"), baseline.columns.get("pairing")} - {"", None}
    if len(pairings) > 1 and "pairing" not in named:
        return False
    return all(
        value == baseline.columns[column]
        for column, value in method.columns.items()
        if column not in free and column.partition(".")[0] not in named
    )
