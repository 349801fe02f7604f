"""Whether drawings are copies: how near each is to a training drawing of its word."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from .points import Example, Points, picture_of

_SIDE = 64
_NEAREST = 0.01  # of unseen people's drawings


def copied_share(
    own: Sequence[Example], unseen: Sequence[Example], training: Sequence[Example]
) -> float:
    """Of `own`: those nearer a training drawing than the nearest 1% of people's `unseen` are."""
    ours, theirs = np.split(nearest([*own, *unseen], training), [len(own)])
    return float(np.mean(ours < np.quantile(theirs, _NEAREST)))


def nearest(asked: Sequence[Example], others: Sequence[Example]) -> NDArray[np.float64]:
    """Chamfer's distance from each drawing to the nearest of the others of its word."""
    known = defaultdict(list)
    for word, points in others:
        known[word].append(points)
    distances = np.zeros(len(asked))
    for word in {word for word, _ in asked}:
        rows = [row for row, each in enumerate(asked) if each[0] == word]
        (ink, gaps), (their_ink, their_gaps) = _maps(asked[e][1] for e in rows), _maps(known[word])
        distances[rows] = (ink @ their_gaps.T + gaps @ their_ink.T).min(1)
    return distances


def _maps(drawings: Iterable[Points]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each pixel: its share of the drawing's ink, and its distance from the nearest ink."""
    ink = np.stack([np.asarray(picture_of(each, _SIDE, 1)) for each in drawings]) > 0
    gaps = np.stack([distance_transform_edt(~each).ravel() for each in ink])
    return ink.reshape(len(ink), -1) / ink.sum((1, 2))[:, None], gaps
