"""One copy of each frozen encoder, and one pass of it over a canvas, for all who judge or pick."""

from collections import OrderedDict
from collections.abc import Hashable
from functools import lru_cache

import torch
from torch import Tensor

from .encoders import Encoder, Encoding
from .remembering import keys_of

_KEPT = 128  # canvases: the runs of a sweep share their references, and often their sketches


class Encodings:
    """Encodes canvas[B,1,H,W] on its own device, and keeps the latest results."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._seen = encoder, OrderedDict[Hashable, tuple[Tensor, ...]]()

    def __call__(self, canvas: Tensor) -> Encoding:
        encode, seen = self._encoder.to(canvas.device).forward, self._seen
        if canvas.requires_grad:
            return encode(canvas)
        keys = keys_of(canvas)
        if new := {key: row for row, key in enumerate(keys) if key not in seen}:
            layers, embedding = encode(canvas[[*new.values()]])
            seen.update(zip(new, zip(*layers, embedding, strict=True), strict=True))
        for key in keys:
            seen.move_to_end(key)
        *layers, embedding = map(torch.stack, zip(*(seen[key] for key in keys), strict=True))
        while len(seen) > _KEPT:
            seen.popitem(last=False)
        return Encoding(layers, embedding)


def encodings_of(encoder: type[Encoder], weights: str, setting: str) -> Encodings:
    """The same object for as long as the file of the weights is unchanged."""
    file = encoder.locate(weights, setting).stat()
    return _loaded(encoder, weights, (file.st_ino, file.st_size, file.st_ctime_ns))


@lru_cache(maxsize=3)
def _loaded(encoder: type[Encoder], weights: str, _stamp: Hashable) -> Encodings:
    return Encodings(encoder(weights, "weights"))
