"""From a line drawing to paths of pixels along the middle of its lines."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Pixel = tuple[int, int]  # column and row

_FAINT = 0.3  # of the darkest ink
_SHORTEST, _HEADING = 4, 5  # in pixels: of a path, and of the stretch that gives its direction
_AROUND = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))  # clockwise
_JUMPS = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if 2 in (abs(x), abs(y))]


def trace(ink: NDArray[np.float32]) -> list[list[Pixel]]:
    """The darkest first. At a junction, a path goes on as straight as it can."""
    smooth = ndimage.gaussian_filter(ink, 0.7)
    rows, columns = np.nonzero(_thinned(smooth > _FAINT * max(smooth.max(), _FAINT)))
    order = np.argsort(-smooth[rows, columns], kind="stable")
    starts = list(zip(columns[order].tolist(), rows[order].tolist(), strict=True))
    left, paths = set(starts), []
    for start in (each for each in starts if each in left):
        left.remove(start)
        path = _followed(_followed([start], left)[::-1], left)
        paths += [path] * (len(path) >= _SHORTEST)
    return paths


def _followed(path: list[Pixel], left: set[Pixel]) -> list[Pixel]:
    """Extended as far as it goes. Straight ahead, it may jump a pixel that another has taken."""
    while True:
        (x, y), (x0, y0) = path[-1], path[max(len(path) - _HEADING, 0)]
        length = math.hypot(x - x0, y - y0) or 1
        for steps, least in ((_AROUND, -0.3), (_JUMPS, 0.7)):
            ahead = [
                ((dx * (x - x0) + dy * (y - y0)) / length / math.hypot(dx, dy), (x + dx, y + dy))
                for dx, dy in steps
                if (x + dx, y + dy) in left
            ]
            if ahead and max(ahead)[0] > least:
                path.append(max(ahead)[1])
                left.remove(path[-1])
                break
        else:
            return path


def _removable(code: int, side: int) -> bool:
    """Guo and Hall's test (1989) of a pixel's neighbours, from one of two sides in turn."""
    n = [bool(code >> (place + 4 * side) % 8 & 1) for place in range(8)]
    joins = sum(not n[k] and (n[k + 1] or n[(k + 2) % 8]) for k in (0, 2, 4, 6))
    pairs = min(sum(n[k] or n[k + turn] for k in (0, 2, 4, 6)) for turn in (-1, 1))
    return joins == 1 and 2 <= pairs <= 3 and not ((n[4] or n[5] or not n[7]) and n[6])


_REMOVABLE = np.array([[_removable(code, side) for code in range(256)] for side in (0, 1)])
_CODES = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.uint8)


def _thinned(inked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    while True:
        before = inked
        for removable in _REMOVABLE:
            inked = inked & ~removable[ndimage.correlate(inked.view("u1"), _CODES, mode="constant")]
        if (inked == before).all():
            return inked
