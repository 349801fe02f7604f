"""The cross-play matrix: each agent of one role with each of another, and self-play apart."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from statistics import fmean

from ..document import Bold, Table
from ..escaping import CsvRow
from ..numbers import counted, decimals_for, number
from .report import CellScore, Report
from .runs import RunScores


@dataclass(frozen=True)
class Matrix:
    """The ranked metric of the runs that differ only in the agents of the first two roles.

    Attributes:
        setting: What those runs share, and other runs of the report do not.
        scores: The score of each pair of names that played.
        self_play: The pairs that were trained together.
    """

    setting: str
    scores: dict[tuple[str, str], CellScore]
    self_play: set[tuple[str, str]]

    @property
    def names(self) -> tuple[list[str], list[str]]:
        """The names of its rows and of its columns."""
        rows, columns = zip(*self.scores, strict=True)
        return sorted(set(rows)), sorted(set(columns))

    @property
    def decimals(self) -> int:
        return decimals_for(0.99 * max(abs(score.value) for score in self.scores.values()))


def matrices_at(report: Report, position: float) -> list[Matrix]:
    """Return each matrix of at least two by two in which some pair was trained together."""
    metric, roles = report.game.ranking.metric, report.roles[:2]
    if len(roles) < 2 or metric not in report.metrics or report.is_study:
        return []
    others = [column for column in report.varying if column not in (*roles, "pairing")]
    groups: dict[str, dict[tuple[str, str], RunScores]] = defaultdict(dict)
    for method in report.methods:
        setting = ", ".join(f"{key} {method.columns[key]}" for key in others if method.columns[key])
        for run in method.cells.get(position, ()):
            groups[setting][run.name(roles[0]), run.name(roles[1])] = run
    matrices = (
        Matrix(
            setting,
            {pair: report.estimate([run], metric) for pair, run in runs.items()},
            {pair for pair, run in runs.items() if run.is_self_play(*roles)},
        )
        for setting, runs in groups.items()
    )
    return [
        matrix
        for matrix in matrices
        if matrix.self_play
        and 1 < min(map(len, matrix.names)) <= max(map(len, matrix.names)) < len(matrix.scores)
    ]


def matrix_table(report: Report, matrix: Matrix, where: str) -> Table:
    """Return a matrix as a table, whose caption has the means of self-play and of cross-play."""
    (rows, columns), show, decimals = matrix.names, report.display_name, matrix.decimals
    lines = []
    for row in rows:
        line = {show(report.roles[0]): show(row)}
        for column in columns:
            score = matrix.scores.get((row, column))
            text = number(score.value, decimals) if score else "-"
            line[show(column)] = Bold(text) if (row, column) in matrix.self_play else text
        lines.append(line)
    subject = (
        f"{show(report.game.ranking.metric)} of each {report.roles[0]} with each {report.roles[1]}"
    )
    caption = [", ".join(filter(None, [subject, where, matrix.setting])) + "."]
    crossed = matrix.scores.keys() - matrix.self_play
    for label, pairs in (("Self-play, in bold", matrix.self_play), ("Cross-play", crossed)):
        if values := [matrix.scores[pair].value for pair in pairs]:
            mean, low, high = (number(f(values), decimals) for f in (fmean, min, max))
            caption.append(
                f"{label}: {mean} over {counted(len(values), 'pair')}, from {low} to {high}."
            )
    return Table(" ".join(caption), lines, [show(report.roles[0])])


def matrix_rows(report: Report, matrix: Matrix) -> list[CsvRow]:
    """Return a matrix's rows of cross-play.csv."""
    return [
        dict(zip(report.roles, pair, strict=False))
        | {"setting": matrix.setting, "self_play": pair in matrix.self_play, **asdict(score)}
        for pair, score in sorted(matrix.scores.items())
    ]
