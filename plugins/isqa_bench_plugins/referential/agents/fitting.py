"""Fitting lines or curves to a line drawing, the most useful first.

Each stretch of each traced path proposes a stroke. The one that covers the most new ink,
and strays least from it, is taken next.
"""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .tracing import trace

# These were chosen on the dev split. Lengths are in pixels.
_STRIDE, _LONGEST = 3, 180  # between the ends that are tried, and of a stretch
_SAMPLES = 13  # along a stretch
_TOLERANCE = 2.5  # how far a stroke may stray before it is worth much less
_LEAST = 1.5  # the ink that makes a stroke worth drawing


def fit_strokes(ink: Tensor, count: int, points: int) -> Tensor:
    """[B,count,points,2] for ink[B,1,H,W]. Strokes that a drawing does not need are NaN."""
    fitted = [_fitted(each, count, points) for each in ink[:, 0].detach().float().cpu().numpy()]
    return torch.from_numpy(np.stack(fitted)).to(ink.device)


def _fitted(ink: NDArray[np.float32], count: int, points: int) -> NDArray[np.float32]:
    chosen = np.full((count, points, 2), np.nan, np.float32)
    if not (paths := trace(ink)):
        return chosen
    pixels = np.concatenate([*map(np.array, paths)])
    first, last = _stretches([*map(len, paths)])
    strokes, error = _least_squares(pixels, first, last, points)
    strokes = (strokes + 0.5) / ink.shape[::-1]
    worth = np.exp(-error / _TOLERANCE**2) * ((strokes >= 0) & (strokes <= 1)).all((1, 2))
    left = ink[pixels[:, 1], pixels[:, 0]].astype(float)
    for turn in range(count):
        totals = np.concatenate([[0], left.cumsum()])
        gain = worth * (totals[last + 1] - totals[first])
        if gain[best := gain.argmax()] < _LEAST:
            break
        chosen[turn] = strokes[best]
        left[first[best] : last[best] + 1] = -0.1  # so that none is drawn twice
    return chosen


def _stretches(lengths: list[int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and last pixel of each, counted along all the paths."""
    found, start = [], 0
    for length in lengths:
        ends = start + np.array([*range(0, length - 2, _STRIDE), length - 1])
        found.append(ends[np.array(np.triu_indices(len(ends), 1))])
        start += length
    first, last = np.concatenate(found, 1)
    return first[short := last - first <= _LONGEST], last[short]


def _least_squares(
    pixels: NDArray[np.intp], first: NDArray[np.intp], last: NDArray[np.intp], points: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The Bézier curve between each stretch's ends, and its largest squared miss."""
    t, degree = np.linspace(0, 1, _SAMPLES), points - 1
    basis = np.stack(
        [math.comb(degree, k) * t**k * (1 - t) ** (degree - k) for k in range(points)], 1
    )
    ends = np.eye(_SAMPLES)[[0, -1]]
    inner = np.linalg.pinv(basis[:, 1:-1]) @ (np.eye(_SAMPLES) - basis[:, [0, -1]] @ ends)
    solver = np.concatenate([ends[:1], inner, ends[1:]])
    travelled = np.concatenate([[0], np.hypot(*np.diff(pixels, axis=0).T).cumsum()])
    places = travelled[first, None] + t * (travelled[last] - travelled[first])[:, None]
    samples = np.stack([np.interp(places, travelled, axis) for axis in pixels.T])
    misses = samples @ (basis @ solver - np.eye(_SAMPLES)).T
    return (samples @ solver.T).transpose(1, 2, 0), np.square(misses).sum(0).max(1)
