"""How a metric changes over repeated trials, for the report's methods and for people."""

from collections.abc import Callable, Mapping
from dataclasses import asdict

from isqa_bench.interfaces.capabilities import supports
from isqa_bench.interfaces.suite import RecordedDataset
from isqa_bench.results.comparison import SIGNIFICANCE, compare_family, count_tested
from isqa_bench.stats.clusters import Clusters

from ..document import Table
from ..escaping import CsvRow
from ..numbers import counted, decimals_for, difference_text, number
from .baselines import pair_cells
from .methods import Method
from .report import CellScore, Report
from .runs import at_repetition

PEOPLE = "people, as recorded"

Curves = dict[str, dict[str, CellScore]]  # by a method's label, and then by repetition


def curves_of(
    report: Report, metric: str, position: float, open_dataset: Callable[[], object] | None
) -> Curves:
    """Return each method's scores, and people's if the data holds their play of these episodes."""
    names = report.repetitions[metric]
    curves = {
        report.label(method): {
            name: report.estimate(method.cells[position], at_repetition(metric, name))
            for name in names
        }
        for method in report.methods
        if position in method.cells
    }
    dataset = open_dataset() if open_dataset else None
    if supports(dataset, RecordedDataset) and (rows := dataset.recorded_scores(metric, report.ids)):
        curves[PEOPLE] = {}
        for name in names:
            if values := {id: by[name] for id, by in rows.items() if name in by}:
                mean = Clusters(list(values)).estimate(list(values.values()), report.bounds(metric))
                interval = mean["low"], mean["high"], mean["n"], mean.get("no_interval")
                curves[PEOPLE][name] = CellScore(mean["value"], *interval, seeds=1, sd=None)
    return curves


def curves_table(report: Report, metric: str, curves: Curves) -> tuple[Table, list[CsvRow]]:
    """Return the table of the means, and the rows of by-repetition.csv, which has the intervals."""
    largest = max(abs(score.value) for curve in curves.values() for score in curve.values())
    decimals = decimals_for(0.99 * largest)
    lines = [
        {"method": label, **{name: number(score.value, decimals) for name, score in curve.items()}}
        for label, curve in curves.items()
    ]
    rows: list[CsvRow] = [
        {"method": label, "metric": metric, "repetition": name, **asdict(score)}
        for label, curve in curves.items()
        for name, score in curve.items()
    ]
    caption = f"{report.display_name(metric)} by repetition, over {len(report.ids):,} pairs."
    return Table(caption, lines, ["method"]), rows


def differences_table(
    report: Report, metric: str, position: float, baselines: Mapping[Method, Method]
) -> Table | None:
    """Return each method's difference from its baseline in each repetition, as one family."""
    family = {
        (method, name): pair
        for method, baseline in baselines.items()
        if position in method.cells and position in baseline.cells
        for name in report.repetitions[metric]
        if (
            pair := pair_cells(
                report,
                method.cells[position],
                baseline.cells[position],
                at_repetition(metric, name),
            )
        )
    }
    if not family:
        return None
    differences, lines = compare_family(family), dict[Method, dict[str, str]]()
    for (method, name), difference in differences.items():
        head = {"method": report.label(method), "baseline": report.label(baselines[method])}
        lines.setdefault(method, head)[name] = difference_text(difference, 1, starred=True)
    tested = counted(count_tested(differences.values()), "difference")
    caption = (
        f"{report.display_name(metric)} minus the baseline's, by repetition. Brackets: 95% "
        f"interval over pairs. *: significant, with {SIGNIFICANCE} for {tested}."
    )
    return Table(caption, list(lines.values()), ["method", "baseline"])
