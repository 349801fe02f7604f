"""A drawing as the networks read it: rows of x and y from -1 to 1, and 1 where a stroke begins."""

from collections.abc import Iterable

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

LONGEST = 128  # points in a drawing
REACH = 0.875  # from the centre, of a drawing that is fitted to the canvas

_HALF = 128  # of the canvas, in pixels
_TOLERANCE = 1.5  # pixels by which a line may move when it loses points

Points = NDArray[np.float32]
Line = NDArray[np.float64]  # [N,2], in the canvas's pixels
Example = tuple[int, Points]  # with its word's number

BLANK: Points = np.zeros((0, 3), np.float32)


def simplified(line: ArrayLike) -> Line:
    """Only its corners, so that raw and simplified files give like drawings."""
    points = np.asarray(line, float)[:, :2]
    if len(points) < 3:
        return points
    corners = shapely.simplify(shapely.linestrings(points), _TOLERANCE, preserve_topology=False)
    return np.asarray(shapely.get_coordinates(corners))


def points_of(lines: Iterable[ArrayLike]) -> Points:
    rows = [
        np.column_stack([line / _HALF - 1, np.arange(len(line)) == 0])
        for line in map(simplified, lines)
    ]
    return np.concatenate([BLANK, *rows], dtype=np.float32)


def lines_of(points: Points) -> list[Line]:
    pixels = (points[:, :2].astype(float) + 1) * _HALF
    return np.split(pixels, np.flatnonzero(points[:, 2]))[1:]


def fitted(points: Points) -> Points:
    """Centred, and as large as people's drawings are made."""
    low, high = points[:, :2].min(0), points[:, :2].max(0)
    placed = (points[:, :2] - (low + high) / 2) * 2 * REACH / max((high - low).max(), 1 / _HALF)
    return np.column_stack([placed, points[:, 2]]).astype(np.float32)


def picture_of(points: Points, side: int, pen: int) -> Image.Image:
    """Fitted, in white on black."""
    picture = Image.new("L", (side, side))
    draw = ImageDraw.Draw(picture)
    for line in lines_of(fitted(points)):
        draw.line((line * side / (2 * _HALF)).ravel().tolist() * (1 + (len(line) == 1)), 255, pen)
    return picture
