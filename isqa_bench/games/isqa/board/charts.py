"""An ISQA board's plots: accuracy over the budget, as in the paper's Fig. 3, and Pareto fronts."""

from collections import defaultdict
from collections.abc import Iterable

from isqa_bench.boards.charts import chart
from isqa_bench.boards.ranking import RankingTable
from isqa_bench.boards.standings import Row
from isqa_bench.reports.document import Figure
from isqa_bench.reports.escaping import one_line
from isqa_bench.reports.plots import Panel, Point, Series
from isqa_bench.store.finished import UNLIMITED

from .judges import Judges, is_distance


def by_sender(table: RankingTable) -> list[Figure]:
    """Plot a curve for each sender, in a panel for each feedback. One budget gives no figure."""
    caption = "Accuracy of each sender by budget, with a panel for each feedback method"
    return _curves(table, "senders.svg", caption, _budget_panels(table, "feedback", "sender"))


def by_feedback(table: RankingTable) -> list[Figure]:
    """Plot a curve for each feedback, in a panel for each sender. One budget gives no figure."""
    caption = "Accuracy of each feedback method by budget, with a panel for each sender"
    return _curves(table, "feedback.svg", caption, _budget_panels(table, "sender", "feedback"))


def pareto_fronts(table: RankingTable, judges: Judges) -> list[Figure]:
    """Plot accuracy against each judge that has read a ranked row, and label the fronts."""
    panels = []
    labels: dict[str, str] = {}
    for judge in judges.models:
        points = {
            row: Point(mean, row.score, note=one_line(f"{table.badged_label(row)}: {judge}"))
            for row, mean in judges.ranked_means(judge).items()
        }
        if not points:
            continue
        front = judges.front(judge)
        labels |= {points[row].note: one_line(table.label(row)) for row in front}
        series = [Series("Pareto front", [points[row] for row in front])]
        for (sender,), rows in sorted(_group_by(table, points, "sender").items()):
            series.append(Series(sender, [points[row] for row in rows], "none"))
        x_label = "recognition (%; chance is 50)"
        if is_distance(judge):
            x_label = "distance (lower is nearer the reference)"
        panels.append(Panel(judge, x_label, "mean accuracy (%)", series))
    caption = "Mean accuracy against each judge"
    return [chart("pareto.svg", caption, panels, table.colours, labels)] if panels else []


def _curves(table: RankingTable, file: str, caption: str, panels: list[Panel]) -> list[Figure]:
    """Draw the panels, with each curve's name at its last point. Higher curves are named first."""
    curves = (series for panel in panels for series in panel.series)
    ordered = sorted(curves, key=lambda series: -series.points[-1].y)
    labels = {series.points[-1].note: one_line(series.name) for series in ordered}
    return [chart(file, caption, panels, table.colours, labels)] if panels else []


def _budget_panels(table: RankingTable, panel_role: str, curve_role: str) -> list[Panel]:
    if len(budgets := table.grid) < 2:
        return []
    ceilings = [row for row in table.standings.rows if row.entry.marked(UNLIMITED)]
    limited = (row for row in table.standings.rows if row not in ceilings)
    groups = _group_by(table, limited, panel_role, "receiver")
    has_one_receiver = len({receiver for _, receiver in groups}) == 1
    panels = []
    for (name, receiver), rows in groups.items():
        rows.sort(key=lambda row: row.names[curve_role])
        series = [_curve(table, row, curve_role) for row in rows]
        for row in ceilings if curve_role == "sender" else ():
            if (names := table.display_names(row))["receiver"] == receiver:
                note = one_line(f"{names['sender']}: {table.score_with_unit(row.score)}")
                ends = [Point(budgets[0], row.score), Point(budgets[-1], row.score, note=note)]
                series.append(Series(names["sender"], ends, "dashed"))
        title = f"{panel_role}: {name}" if has_one_receiver else f"{name}, read by {receiver}"
        panels.append(Panel(title, "budget (share of the pixels)", "accuracy (%)", series, budgets))
    return panels


def _curve(table: RankingTable, row: Row, role: str) -> Series:
    points, name = [], table.display_names(row)[role]
    for budget, cell in row.cells.items():
        score = table.standings.cell_estimate(cell)
        note = one_line(f"{name}: {table.score_with_unit(score['value'])} at budget {budget}")
        points.append(Point(budget, score["value"], score["low"], score["high"], note))
    is_control = "control" in row.entry.team[role].marks
    return Series(name, points, "dashed" if is_control else "solid")


def _group_by(
    table: RankingTable, rows: Iterable[Row], *roles: str
) -> dict[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(table.display_names(row)[role] for role in roles)].append(row)
    return groups
