"""The gist of a drawing, by a frozen vision transformer: what it shows, and roughly where."""

import math
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from .encoders import Encoder
from .remembering import Remembered

_GRID, _LAYER = 4, 2  # the third of an encoding's layers is the ninth block's


class Gist:
    """Unit vectors, whose product is the mean of two cosines.

    One is of the drawings' embeddings, and the other of their patches, pooled to a coarse grid. The
    model loads on first use, and follows the canvas to its device.
    """

    def __init__(self, encoder: type[Encoder], weights: str, setting: str) -> None:
        self._source = encoder, weights, setting
        self._remembered = Remembered(self._compute)

    def __call__(self, canvas: Tensor) -> Tensor:
        return self._remembered(canvas)

    @cached_property
    def encoder(self) -> Encoder:
        encoder, weights, setting = self._source
        return encoder(weights, setting)

    def _compute(self, canvas: Tensor) -> Tensor:
        layers, embedding = self.encoder.to(canvas.device)(canvas)
        patches = layers[_LAYER][:, 1:].mT
        side = math.isqrt(patches.shape[2])
        cells = functional.adaptive_avg_pool2d(patches.unflatten(2, (side, side)), _GRID)
        parts = embedding, functional.normalize(cells).flatten(1)
        return torch.cat([*map(functional.normalize, parts)], 1) / math.sqrt(2)


def likeness(sketch: Tensor, drawings: Tensor) -> Tensor:
    """Of the gist of a sketch[D] to that of each of drawings[K,D].

    A drawing that is like everything would always win, so its mean likeness to the others is
    taken off.
    """
    others = (drawings.sum(0) - drawings) / (len(drawings) - 1)
    return ((sketch - others) * drawings).sum(1)
