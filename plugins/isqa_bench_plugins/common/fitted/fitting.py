"""Vectorise a line drawing into straight lines or Bézier curves, the most useful first.

The drawing is thinned to a skeleton, which is traced into paths of pixels. Each segment of each
path proposes a stroke, and the one that covers the most new ink and fits it best is taken next.
"""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor

from isqa_bench.kit import bezier_basis

Pixel = tuple[int, int]  # column and row
Indices = NDArray[np.intp]

# These were tuned on the dev split. Lengths are in pixels.
_STRIDE = 3  # between the endpoints that are tried
_MAX_SEGMENT = 180
_SAMPLES = 13  # points along a segment, to which a stroke is fitted
_TOLERANCE = 2.5  # how far a stroke may stray from its segment before it is worth much less
_MIN_GAIN = 1.5  # the ink that makes a stroke worth drawing

_THRESHOLD = 0.3  # the share of the darkest ink below which a pixel is ignored
_MIN_PATH = 4
_HEADING_LENGTH = 5  # the last pixels of a path, which give its direction
_NEIGHBOURS = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))  # clockwise
_JUMPS = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if 2 in (abs(x), abs(y))]


def fit_strokes(ink: Tensor, count: int, points: int) -> Tensor:
    """Fit strokes [B,count,points,2] to ink [B,1,H,W]. Strokes that are not needed are NaN."""
    drawings = ink[:, 0].detach().float().cpu().numpy()
    strokes = [_fit_drawing(drawing, count, points) for drawing in drawings]
    return torch.from_numpy(np.stack(strokes)).to(ink.device)


def _fit_drawing(ink: NDArray[np.float32], count: int, points: int) -> NDArray[np.float32]:
    chosen = np.full((count, points, 2), np.nan, np.float32)
    if not (paths := _trace(ink)):
        return chosen
    pixels = np.concatenate([np.array(path) for path in paths])
    first, last = _segments([len(path) for path in paths])
    strokes, error = _least_squares(pixels, first, last, points)
    strokes = (strokes + 0.5) / ink.shape[::-1]
    quality = np.exp(-error / _TOLERANCE**2) * ((strokes >= 0) & (strokes <= 1)).all((1, 2))
    uncovered = ink[pixels[:, 1], pixels[:, 0]].astype(float)
    for index in range(count):
        totals = np.concatenate([[0], uncovered.cumsum()])
        gains = quality * (totals[last + 1] - totals[first])
        best = gains.argmax()
        if gains[best] < _MIN_GAIN:
            break
        chosen[index] = strokes[best]
        uncovered[first[best] : last[best] + 1] = -0.1  # a penalty for drawing a pixel twice
    return chosen


def _segments(path_lengths: list[int]) -> tuple[Indices, Indices]:
    """Return the first and last pixel of each candidate segment, as indices into all the paths."""
    pairs, start = [], 0
    for length in path_lengths:
        endpoints = start + np.array([*range(0, length - 2, _STRIDE), length - 1])
        pairs.append(endpoints[np.array(np.triu_indices(len(endpoints), 1))])
        start += length
    first, last = np.concatenate(pairs, 1)
    short = last - first <= _MAX_SEGMENT
    return first[short], last[short]


def _least_squares(
    pixels: Indices, first: Indices, last: Indices, points: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the best Bézier curve between each segment's ends, and its largest squared error."""
    t = np.linspace(0, 1, _SAMPLES)
    basis = np.stack(bezier_basis(t, points - 1), 1)
    ends = np.eye(_SAMPLES)[[0, -1]]
    inner = np.linalg.pinv(basis[:, 1:-1]) @ (np.eye(_SAMPLES) - basis[:, [0, -1]] @ ends)
    solver = np.concatenate([ends[:1], inner, ends[1:]])  # from samples to control points
    arc_length = np.concatenate([[0], np.hypot(*np.diff(pixels, axis=0).T).cumsum()])
    positions = arc_length[first, None] + t * (arc_length[last] - arc_length[first])[:, None]
    samples = np.stack([np.interp(positions, arc_length, axis) for axis in pixels.T])
    residuals = samples @ (basis @ solver - np.eye(_SAMPLES)).T
    return (samples @ solver.T).transpose(1, 2, 0), np.square(residuals).sum(0).max(1)


def _trace(ink: NDArray[np.float32]) -> list[list[Pixel]]:
    """Return paths along the middle of a drawing's lines, the darkest first."""
    smooth = ndimage.gaussian_filter(ink, 0.7)
    rows, columns = np.nonzero(_skeleton(smooth > _THRESHOLD * max(smooth.max(), _THRESHOLD)))
    order = np.argsort(-smooth[rows, columns], kind="stable")
    starts = list(zip(columns[order].tolist(), rows[order].tolist(), strict=True))
    unvisited, paths = set(starts), []
    for start in starts:
        if start in unvisited:
            unvisited.remove(start)
            one_way = _extend([start], unvisited)
            path = _extend(one_way[::-1], unvisited)
            if len(path) >= _MIN_PATH:
                paths.append(path)
    return paths


def _extend(path: list[Pixel], unvisited: set[Pixel]) -> list[Pixel]:
    """Extend a path as far and as straight as it goes.

    Going nearly straight ahead, it may jump over a pixel that another path has taken.
    """
    while True:
        (x, y), (x0, y0) = path[-1], path[max(len(path) - _HEADING_LENGTH, 0)]
        length = math.hypot(x - x0, y - y0) or 1
        for steps, min_cosine in ((_NEIGHBOURS, -0.3), (_JUMPS, 0.7)):
            cosines_and_pixels = [
                ((dx * (x - x0) + dy * (y - y0)) / length / math.hypot(dx, dy), (x + dx, y + dy))
                for dx, dy in steps
                if (x + dx, y + dy) in unvisited
            ]
            if cosines_and_pixels and (straightest := max(cosines_and_pixels))[0] > min_cosine:
                path.append(straightest[1])
                unvisited.remove(path[-1])
                break
        else:
            return path


def _is_removable(code: int, side: int) -> bool:
    """Apply Guo and Hall's (1989) thinning test, from one of two sides, to a pixel's neighbours.

    `code` has a bit for each of the eight neighbours.
    """
    n = [bool(code >> (index + 4 * side) % 8 & 1) for index in range(8)]
    components = sum(not n[k] and (n[k + 1] or n[(k + 2) % 8]) for k in (0, 2, 4, 6))
    pairs = min(sum(n[k] or n[k + turn] for k in (0, 2, 4, 6)) for turn in (-1, 1))
    return components == 1 and 2 <= pairs <= 3 and not ((n[4] or n[5] or not n[7]) and n[6])


_REMOVABLE = np.array([[_is_removable(code, side) for code in range(256)] for side in (0, 1)])
_NEIGHBOUR_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.uint8)


def _skeleton(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Thin a mask until its lines are one pixel wide."""
    while True:
        before = mask
        for removable in _REMOVABLE:
            codes = ndimage.correlate(mask.view("u1"), _NEIGHBOUR_BITS, mode="constant")
            mask = mask & ~removable[codes]
        if (mask == before).all():
            return mask
