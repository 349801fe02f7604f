"""A board's plots: accuracy over the budget, as in the paper's Fig. 3, and the Pareto fronts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from isqa_bench.boards.standings import Row, Standings
from isqa_bench.reports.document import Figure
from isqa_bench.reports.plots import Panel, Point, Series, plot

from .judges import Judges, is_distance

_BUDGET, _ACCURACY = "budget (share of the pixels)", "accuracy (%)"

Colours = Mapping[str, str]


def by_sender(standings: Standings, colours: Colours) -> list[Figure]:
    """A panel for one round, and one for each feedback."""
    caption = "Accuracy over the budget: the senders, under each feedback"
    return _curves(standings, colours, "senders.svg", caption, "feedback", "sender")


def by_feedback(standings: Standings, colours: Colours) -> list[Figure]:
    caption = "Accuracy over the budget: the feedbacks, with each sender"
    return _curves(standings, colours, "feedback.svg", caption, "sender", "feedback")


def _curves(
    standings: Standings, colours: Colours, file: str, caption: str, panel: str, curve: str
) -> list[Figure]:
    budgets = standings.folder.grid
    ceilings = [row for row in standings.rows if row.entry.marked("unlimited")]
    groups = _grouped((row for row in standings.rows if row not in ceilings), panel, "receiver")
    if len(budgets) < 2 or not groups:
        return []
    several = len({receiver for _, receiver in groups}) > 1
    panels = []
    for (name, receiver), rows in groups.items():
        series = [
            _curve(standings, row, curve) for row in sorted(rows, key=lambda r: r.names[curve])
        ]
        series += [
            Series(
                row.names["sender"],
                [Point(b, row.area) for b in (budgets[0], budgets[-1])],
                "dashed",
            )
            for row in ceilings
            if row.names["receiver"] == receiver and curve == "sender"
        ]
        title = f"{panel} {name}" + f", {receiver}" * several
        panels.append(Panel(title, _BUDGET, _ACCURACY, series, budgets))
    return [Figure(file, caption, plot(panels, colours))]


def _grouped(rows: Iterable[Row], *roles: str) -> dict[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.names[role] for role in roles)].append(row)
    return groups


def _curve(standings: Standings, row: Row, role: str) -> Series:
    points = []
    for budget, cell in row.cells.items():
        score = standings.estimate(cell.values)
        points.append(Point(budget, score["value"], score["low"], score["high"]))
    control = "control" in row.entry.players[role].marks
    return Series(row.names[role], points, "dashed" if control else "solid")


def fronts(judges: Judges, colours: Colours) -> list[Figure]:
    panels = []
    for judge in judges.models:
        points = {
            row: Point(far, row.area, note=", ".join(row.names.values()))
            for row, far in judges.read(judge).items()
        }
        if points:
            series = [Series("Pareto front", [points[row] for row in judges.front(judge)])]
            series += [
                Series(sender, [points[row] for row in rows], "none")
                for (sender,), rows in sorted(_grouped(points, "sender").items())
            ]
            scale = (
                "distance (lower is nearer the reference)"
                if is_distance(judge)
                else "recognition (%; chance is 50)"
            )
            panels.append(Panel(judge, scale, "area (%)", series))
    return (
        [Figure("pareto.svg", "Area against each judge", plot(panels, colours))] if panels else []
    )
