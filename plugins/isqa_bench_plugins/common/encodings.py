"""One copy of each frozen encoder, and one pass of it over a canvas, for all who judge or pick."""

from collections.abc import Hashable, Iterable
from functools import lru_cache

import torch
from torch import Tensor

from .cache import Recent
from .encoders import Encoder, Encoding

_KEPT = 128  # canvases: the runs of a sweep share their references, and often their sketches


class Encodings:
    """Encodes canvas[B,1,H,W] on its own device, and keeps the latest results."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._recent = encoder, Recent(self._apart)

    def __call__(self, canvas: Tensor) -> Encoding:
        self._encoder.to(canvas.device)
        if canvas.requires_grad:
            return self._encoder.forward(canvas)
        *layers, embedding = map(torch.stack, zip(*self._recent.results(canvas), strict=True))
        self._recent.keep_latest(_KEPT)
        return Encoding(layers, embedding)

    def _apart(self, canvas: Tensor) -> Iterable[tuple[Tensor, ...]]:
        layers, embedding = self._encoder.forward(canvas)
        return zip(*layers, embedding, strict=True)


def encodings_of(encoder: type[Encoder], weights: str, setting: str) -> Encodings:
    """The same object for as long as the file of the weights is unchanged."""
    file = encoder.locate(weights, setting).stat()
    return _loaded(encoder, weights, (file.st_ino, file.st_size, file.st_ctime_ns))


@lru_cache(maxsize=3)
def _loaded(encoder: type[Encoder], weights: str, _stamp: Hashable) -> Encodings:
    return Encodings(encoder(weights, "weights"))
