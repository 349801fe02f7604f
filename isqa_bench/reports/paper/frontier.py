"""One metric against another's measured mean, such as accuracy against bits, for `--x METRIC`."""

from dataclasses import dataclass

from isqa_bench.stats.pareto import pareto_front

from .methods import Method
from .report import CellScore, Report


@dataclass(frozen=True, eq=False)
class Point:
    """A method at one position on the report's axis, with its measured x and its score y."""

    method: Method
    position: float
    x: CellScore
    y: CellScore


def points_of(report: Report, metric: str) -> list[Point]:
    """Return a point for each of each method's runs, from left to right."""
    assert report.x_metric
    points = []
    for method in report.methods:
        # A run that lacks the axis's setting stands at every position, and is one point.
        cells = {cell[0].folder: (position, cell) for position, cell in method.cells.items()}
        for position, cell in cells.values():
            x, y = report.estimate(cell, report.x_metric), report.estimate(cell, metric)
            points.append(Point(method, position, x, y))
    return sorted(points, key=lambda point: point.x.value)


def front_of(report: Report, metric: str, points: list[Point]) -> list[Point]:
    """Return the competing points that no other beats on both metrics, by their means.

    An x metric that does not say which way is better counts as a cost. A y metric that does not has
    no front.
    """
    assert report.x_metric
    x_sign, y_sign = report.direction(report.x_metric) or -1, report.direction(metric)
    competing = (point for point in points if point.method.competes and y_sign)
    return pareto_front(
        {point: (x_sign * point.x.value, y_sign * point.y.value) for point in competing}
    )
