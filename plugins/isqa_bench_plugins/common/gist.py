"""Embeddings of drawings, from a frozen vision transformer: what they show, and roughly where."""

import math
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench.kit import line_drawing

from .cache import Remembered
from .encoders import Encoder
from .encodings import Encodings, encodings_of

_GRID = 4
_LAYER = 2  # an encoding's third layer, which is the transformer's ninth block


class Gist:
    """Embeds canvases (`of_sketches`) and images' line drawings (`of_pictures`) as unit vectors.

    The dot product of two vectors is the mean of two cosines: one between the encoder's embeddings,
    and one between its patch features, pooled to a coarse grid.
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
    """Return the one embedder, with its cache, that all agents and metrics of a model share."""
    return _shared(encodings_of(encoder, weights, setting))


def likeness(sketch: Tensor, drawings: Tensor) -> Tensor:
    """Return the similarity [K] of the embedding sketch[D] to each of drawings[K,D].

    A drawing that resembles everything would always score highest, so its mean similarity to the
    other drawings is subtracted.
    """
    others = (drawings.sum(0) - drawings) / (len(drawings) - 1)
    return ((sketch - others) * drawings).sum(1)
