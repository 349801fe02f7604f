"""A training's learning curve, as a table and as a picture."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from .escaping import one_line, to_csv

_COLUMNS, _MOST_PANELS = 3, 12


class CurvePoint(NamedTuple):
    """A loss, a logged value or a dev score, after a number of steps."""

    step: int
    name: str
    value: float


def curve_csv(points: Sequence[CurvePoint]) -> str:
    """Return a row for each point."""
    return to_csv([point._asdict() for point in points])


def curve_png(points: Sequence[CurvePoint]) -> bytes:
    """Draw a panel for each of the first quantities, against the step."""
    from matplotlib.figure import Figure  # It is slow to import.

    names = list(dict.fromkeys(point.name for point in points))[:_MOST_PANELS]
    rows, columns = math.ceil(len(names) / _COLUMNS) or 1, min(len(names), _COLUMNS) or 1
    figure = Figure(figsize=(3.6 * columns, 2.8 * rows))
    figure.subplots_adjust(0.17 / columns, 0.17 / rows, 0.98, 1 - 0.16 / rows, 0.25, 0.55)
    for index, name in enumerate(names, start=1):
        steps, _, values = zip(*(point for point in points if point.name == name), strict=True)
        axes = figure.add_subplot(rows, columns, index, xlabel="step")
        axes.plot(steps, values, color="#0072B2", marker="o" if len(steps) < 20 else "")
        axes.set_title(textwrap.fill(one_line(name), 44, max_lines=2), size=9, parse_math=False)
    content = io.BytesIO()
    figure.savefig(content, format="png")
    return content.getvalue()
