"""The three things that a method trades: its score, its cost, and how readable it is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..reports.document import Block, Figure, Heading, Table
from ..reports.numbers import decimals_for, number
from ..reports.plots import Panel, Point, Series, plot
from .pareto import pareto_front
from .standings import Row

if TYPE_CHECKING:
    from .page import BoardPage

TRIANGLE = "Score, cost and readability"

_FEW, _BARS = 5, 12  # rows


@dataclass(frozen=True)
class Sides:
    """The names of a cost and of a judge, and those two figures for each row that has both."""

    cost: str
    judge: str
    rows: Mapping[Row, tuple[float, float]]
    lower_is_better: bool = False


def triangle(page: "BoardPage", sides: Sides) -> Iterator[Block]:
    """Controls would stretch the axes, so they are drawn only where there is little else."""
    methods = {row: each for row, each in sides.rows.items() if not row.entry.marked("control")}
    if not (rows := methods if len(methods) > _FEW else sides.rows):
        return
    points: dict[str, list[Point]] = defaultdict(list)
    seat, costs = next(iter(next(iter(rows)).names)), [each for each, _ in rows.values()]
    for row, (cost, readable) in rows.items():
        figures = (page.score_name, row.area), (sides.cost, cost), (sides.judge, readable)
        note = f"{page.badged(row)}: {', '.join(f'{name} {_short(e)}' for name, e in figures)}"
        spread = page.standings.estimate(row.scores) if len(rows) <= _BARS else {}
        points[next(iter(row.names.values()))].append(
            Point(readable, row.area, spread.get("low"), spread.get("high"), note, cost)
        )
    good, poor = ("left", "right") if sides.lower_is_better else ("right", "left")
    way, ranked = "lower" if sides.lower_is_better else "higher", len(page.standings.ranked)
    least, most = _short(min(costs)), _short(max(costs))
    reach = f"which is {most} for all" if least == most else f"from {least} to {most}"
    yield Heading(TRIANGLE)
    yield (
        f"Each dot is a row, in the colour of its {seat}. The top {good} is best, and the top "
        f"{poor} holds sketches that work but are hard to read. A dot's area shows its "
        f"{sides.cost}, {reach}. Readability "
        f"here is the metric {sides.judge}, and not a person's judgement."
        + " A bar is a 95% interval." * (len(rows) <= _BARS)
        + " Controls are left out." * (len(rows) < len(sides.rows))
        + f" That metric has read {len(sides.rows)} of the {ranked} ranked rows."
        * (len(sides.rows) < ranked)
    )
    series = [Series(name, own, "none") for name, own in points.items()]
    panel = Panel("", f"{sides.judge} ({way} is more readable)", page.score_name, series)
    caption = f"Each row's {page.score_name} against its {sides.judge} and its {sides.cost}"
    yield Figure("triangle.svg", caption, plot([panel], page.colours))


def declared_triangle(page: "BoardPage") -> Iterator[Block]:
    """For a game whose `Ranking` names a cost and a judge."""
    cost, judge, score = page.ranking.cost, page.ranking.judge, page.score
    if not (cost and judge):
        return
    figures = {row: page.figures(row) for row in page.standings.ranked}
    rows = {row: (e[cost], e[judge]) for row, e in figures.items() if {cost, judge} <= {*e}}
    yield from triangle(page, Sides(cost, judge, rows))
    methods = {
        row: (row.area, -spent, readable)
        for row, (spent, readable) in rows.items()
        if not row.entry.marked("control")
    }
    lines = [
        {**page.players(row), score: page.area(row)}
        | dict(zip((cost, judge), map(_short, rows[row]), strict=True))
        for row in pareto_front(methods)
    ]
    if lines:
        yield (
            f"The table has the rows that no other beats on {score}, {cost} or {judge} without "
            "losing on another. Controls are left out, and the means are compared with no test."
        )
        yield Table(f"Pareto front of {score}, {cost} and {judge}", lines, page.words)


def _short(value: float) -> str:
    return number(value, decimals_for(abs(value)) if value else 0)
