"""One shared copy of each frozen encoder, with a cache of its encodings."""

from collections.abc import Hashable, Iterable
from functools import lru_cache

import torch
from cachetools import LRUCache
from torch import Tensor

from .cache import cached_map
from .encoders import Encoder, Encoding

_CACHED_CANVASES = 128  # the runs of a sweep share their references, and often their sketches


class Encodings:
    """Encodes canvas[B,1,H,W] on the canvas's device, and caches the latest results."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._cache: LRUCache[Hashable, tuple[Tensor, ...]] = LRUCache(_CACHED_CANVASES)

    def __call__(self, canvas: Tensor) -> Encoding:
        self._encoder.to(canvas.device)
        if canvas.requires_grad:
            return self._encoder.forward(canvas)
        rows = cached_map(self._encode_rows, canvas, self._cache)
        *layers, embedding = map(torch.stack, zip(*rows, strict=True))
        return Encoding(layers, embedding)

    def _encode_rows(self, canvas: Tensor) -> Iterable[tuple[Tensor, ...]]:
        layers, embedding = self._encoder.forward(canvas)
        return zip(*layers, embedding, strict=True)


def encodings_of(encoder: type[Encoder], weights: str, setting: str) -> Encodings:
    """Return the one copy of an encoder that all callers share, until its weights file changes."""
    file = encoder.locate(weights, setting).stat()
    return _load_encoder(encoder, weights, (file.st_ino, file.st_size, file.st_ctime_ns))


@lru_cache(maxsize=3)
def _load_encoder(encoder: type[Encoder], weights: str, _file_stamp: Hashable) -> Encodings:
    return Encodings(encoder(weights, "weights"))
