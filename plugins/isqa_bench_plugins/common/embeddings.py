"""Embeddings of drawings, from a frozen vision transformer: what they show, and roughly where."""

import math
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench.kit import line_drawing

from .cache import TensorCache
from .encoders import CachedEncoder, Encoder, shared_encoder

_GRID = 4
_LAYER = 2  # an encoding's third layer, which is the transformer's ninth block


class SketchEmbedder:
    """Embeds canvases (`of_sketches`) and images' line drawings (`of_pictures`) as unit vectors.

    The dot product of two vectors is the mean of two cosines: one between the encoder's embeddings,
    and one between its patch features, pooled to a coarse grid.
    """

    def __init__(self, encode: CachedEncoder) -> None:
        self._encode = encode
        self.of_sketches = TensorCache(self._compute, megabytes=128)
        self.of_pictures = TensorCache(lambda image: self._compute(1 - line_drawing(image)))

    def _compute(self, canvas: Tensor) -> Tensor:
        layers, embedding = self._encode(canvas)
        patches = layers[_LAYER][:, 1:].mT
        side = math.isqrt(patches.shape[2])
        cells = functional.adaptive_avg_pool2d(patches.unflatten(2, (side, side)), _GRID)
        parts = embedding, functional.normalize(cells).flatten(1)
        return torch.cat([*map(functional.normalize, parts)], 1) / math.sqrt(2)


_shared = lru_cache(maxsize=2)(SketchEmbedder)


def shared_embedder(encoder: type[Encoder], weights: str, setting: str) -> SketchEmbedder:
    """Return the one embedder, with its cache, that all agents and metrics of a model share."""
    return _shared(shared_encoder(encoder, weights, setting))


def debiased_similarity(sketch: Tensor, drawings: Tensor) -> Tensor:
    """Return the similarity [K] of the embedding sketch[D] to each of drawings[K,D].

    A drawing that resembles everything would always score highest, so its mean similarity to the
    other drawings is subtracted.
    """
    others = (drawings.sum(0) - drawings) / (len(drawings) - 1)
    return ((sketch - others) * drawings).sum(1)
