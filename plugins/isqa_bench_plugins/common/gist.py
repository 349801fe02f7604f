"""The gist of a drawing, by a frozen vision transformer: what it shows, and roughly where."""

import math
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench.kit import line_drawing

from .cache import Remembered
from .encoders import Encoder
from .encodings import Encodings, encodings_of

_GRID, _LAYER = 4, 2  # the third of an encoding's layers is the ninth block's


class Gist:
    """Unit vectors: `of_sketches` of canvas[B,1,H,W], and `of_pictures` of images' line drawings.

    The product of two is the mean of two cosines. One is of the drawings' embeddings, and the other
    of their patches, pooled to a coarse grid.
    """

    def __init__(self, encode: Encodings) -> None:
        self._encode = encode
        self.of_sketches = Remembered(self._compute, megabytes=128)
        self.of_pictures = Remembered(lambda image: self._compute(1 - line_drawing(image)))

    def _compute(self, canvas: Tensor) -> Tensor:
        layers, embedding = self._encode(canvas)
        patches = layers[_LAYER][:, 1:].mT
        side = math.isqrt(patches.shape[2])
        cells = functional.adaptive_avg_pool2d(patches.unflatten(2, (side, side)), _GRID)
        parts = embedding, functional.normalize(cells).flatten(1)
        return torch.cat([*map(functional.normalize, parts)], 1) / math.sqrt(2)


_shared = lru_cache(maxsize=2)(Gist)


def gist_of(encoder: type[Encoder], weights: str, setting: str) -> Gist:
    """A picker and a judge of one model get the same."""
    return _shared(encodings_of(encoder, weights, setting))


def likeness(sketch: Tensor, drawings: Tensor) -> Tensor:
    """Of the gist of a sketch[D] to that of each of drawings[K,D].

    A drawing that is like everything would always win, so its mean likeness to the others is
    taken off.
    """
    others = (drawings.sum(0) - drawings) / (len(drawings) - 1)
    return ((sketch - others) * drawings).sum(1)
