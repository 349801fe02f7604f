"""Measure memorisation: how near generated drawings are to the training drawings of their word."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from .data import Example, Points, render

_IMAGE_SIDE = 64
_QUANTILE = 0.01


def copied_share(
    generated: Sequence[Example], held_out: Sequence[Example], training: Sequence[Example]
) -> float:
    """Return the share of generated drawings that count as copies.

    A copy is nearer to a training drawing than all but 1% of people's held-out drawings are.
    """
    distances = nearest_distances([*generated, *held_out], training)
    threshold = np.quantile(distances[len(generated) :], _QUANTILE)
    return float(np.mean(distances[: len(generated)] < threshold))


def nearest_distances(queries: Sequence[Example], pool: Sequence[Example]) -> NDArray[np.float64]:
    """Return the Chamfer distance from each query to the nearest drawing of its word in a pool."""
    pool_by_word = defaultdict(list)
    for word, points in pool:
        pool_by_word[word].append(points)
    distances = np.zeros(len(queries))
    for word in {word for word, _ in queries}:
        rows = [row for row, (query_word, _) in enumerate(queries) if query_word == word]
        ink, gaps = _ink_and_gaps(queries[row][1] for row in rows)
        pool_ink, pool_gaps = _ink_and_gaps(pool_by_word[word])
        distances[rows] = (ink @ pool_gaps.T + gaps @ pool_ink.T).min(1)
    return distances


def _ink_and_gaps(drawings: Iterable[Points]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each pixel's share of its drawing's ink, and its distance from the nearest ink."""
    ink = np.stack([np.asarray(render(points, _IMAGE_SIDE, 1)) for points in drawings]) > 0
    gaps = np.stack([distance_transform_edt(~image).ravel() for image in ink])
    return ink.reshape(len(ink), -1) / ink.sum((1, 2))[:, None], gaps
