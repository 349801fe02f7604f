"""An ISQA board's plots: accuracy over the budget, as in the paper's Fig. 3, and Pareto fronts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from isqa_bench.boards.standings import Row, Standings
from isqa_bench.reports.document import Figure
from isqa_bench.reports.plots import Panel, Point, Series, plot
from isqa_bench.store.finished import UNLIMITED

from .judges import Judges, is_distance

Colours = Mapping[str, str]


def by_sender(standings: Standings, colours: Colours) -> list[Figure]:
    """Plot a curve for each sender, in a panel for each feedback. One budget gives no figure."""
    caption = "Accuracy over the budget: the senders, under each feedback"
    panels = _budget_panels(standings, "feedback", "sender")
    return [Figure("senders.svg", caption, plot(panels, colours))] if panels else []


def by_feedback(standings: Standings, colours: Colours) -> list[Figure]:
    """Plot a curve for each feedback, in a panel for each sender. One budget gives no figure."""
    caption = "Accuracy over the budget: the feedbacks, with each sender"
    panels = _budget_panels(standings, "sender", "feedback")
    return [Figure("feedback.svg", caption, plot(panels, colours))] if panels else []


def pareto_fronts(judges: Judges, colours: Colours) -> list[Figure]:
    """Plot accuracy against each judge that has read a ranked row."""
    panels = []
    for judge in judges.models:
        points = {
            row: Point(mean, row.score, note=", ".join(row.names.values()))
            for row, mean in judges.ranked_means(judge).items()
        }
        if not points:
            continue
        series = [Series("Pareto front", [points[row] for row in judges.front(judge)])]
        for (sender,), rows in sorted(_group_by(points, "sender").items()):
            series.append(Series(sender, [points[row] for row in rows], "none"))
        x_label = "recognition (%; chance is 50)"
        if is_distance(judge):
            x_label = "distance (lower is nearer the reference)"
        panels.append(Panel(judge, x_label, "mean accuracy (%)", series))
    caption = "Mean accuracy against each judge"
    return [Figure("pareto.svg", caption, plot(panels, colours))] if panels else []


def _budget_panels(standings: Standings, panel_role: str, curve_role: str) -> list[Panel]:
    if len(budgets := standings.folder.adapter.grid) < 2:
        return []
    ceilings = [row for row in standings.rows if row.entry.marked(UNLIMITED)]
    groups = _group_by(
        (row for row in standings.rows if row not in ceilings), panel_role, "receiver"
    )
    has_one_receiver = len({receiver for _, receiver in groups}) == 1
    panels = []
    for (name, receiver), rows in groups.items():
        rows.sort(key=lambda row: row.names[curve_role])
        series = [_curve(standings, row, curve_role) for row in rows]
        for row in ceilings if curve_role == "sender" else ():
            if row.names["receiver"] == receiver:
                ends = [Point(budgets[0], row.score), Point(budgets[-1], row.score)]
                series.append(Series(row.names["sender"], ends, "dashed"))
        title = f"{panel_role} {name}" if has_one_receiver else f"{panel_role} {name}, {receiver}"
        panels.append(Panel(title, "budget (share of the pixels)", "accuracy (%)", series, budgets))
    return panels


def _curve(standings: Standings, row: Row, role: str) -> Series:
    points = []
    for budget, cell in row.cells.items():
        score = standings.cell_estimate(cell)
        points.append(Point(budget, score["value"], score["low"], score["high"]))
    is_control = "control" in row.entry.team[role].marks
    return Series(row.names[role], points, "dashed" if is_control else "solid")


def _group_by(rows: Iterable[Row], *roles: str) -> dict[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.names[role] for role in roles)].append(row)
    return groups
