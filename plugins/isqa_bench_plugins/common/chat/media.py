"""The two ways in which a model draws, strokes and SVG: how to ask for each, and its lines."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from isqa_bench.kit import bezier_basis, read_strokes, read_svg, svg_strokes

from .agent import GRID

Points = NDArray[np.floating]

FORMATS = {
    "strokes": f"{GRID} Reply with a JSON list of strokes, each a list of [x, y] points that are "
    "joined by straight lines, such as [[[10, 90], [50, 10], [90, 90]], [[30, 60], [70, 60]]].",
    "svg": 'Reply with one SVG document with viewBox="0 0 100 100". Only the outlines of its '
    "shapes are drawn, in black. It may have no text, image or <use>.",
}
_CURVE_POINTS = 9


def read_curves(reply: str, medium: str) -> Points:
    """Return a reply's drawing as Bézier curves [S,P,2]. For strokes, P is 2."""
    if medium == "svg":
        return svg_strokes(read_svg(reply), (100, 100))
    lines = (line if len(line) > 1 else line[[0, 0]] for line in read_strokes(reply))
    return np.array([pair for line in lines for pair in pairwise(line)]).reshape(-1, 2, 2)


def read_polylines(reply: str, medium: str) -> list[Points]:
    """Return a reply's drawing as lines [N,2], each of which is drawn without lifting the pen."""
    if medium == "strokes":
        return list(read_strokes(reply))
    runs: list[list[Points]] = []
    for curve in read_curves(reply, medium):
        points = points_along(curve, 2 if len(curve) == 2 else _CURVE_POINTS)
        if runs and np.allclose(runs[-1][-1][-1], points[0], atol=1e-4):
            runs[-1].append(points[1:])
        else:
            runs.append([points])
    return [np.concatenate(run) for run in runs]


def points_along(curve: Points, count: int) -> Points:
    """Return `count` points [count,2] along a Bézier curve [P,2]."""
    weights = np.stack(bezier_basis(np.linspace(0, 1, count), len(curve) - 1), 1)
    return np.asarray(weights @ curve).clip(0, 1)
