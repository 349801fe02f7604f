"""Interpretability: Eq. 3 between the final sketch and the suite's reference drawing."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from isqa_bench import Episode, InputError

from .._shared.encoders import Clip, Dinov2, Encoder, Encoding, distance
from .._shared.tensors import stack_canvases

_BATCH, _KEPT = 8, 128


class _Judge:
    """Reads the first `subsample` questions, or all for None. The model loads on first use."""

    name: str
    encoder_class: type[Encoder]

    def __init__(self, weights: str, subsample: int | None) -> None:
        if subsample is not None and not (isinstance(subsample, int) and subsample > 0):
            raise InputError(f"subsample must be a whole number from 1, or null: not {subsample}.")
        self.weights, self.subsample = str(weights), subsample
        self._device = "cpu"
        # The runs of a sweep share their references, and often their sketches.
        self._seen: OrderedDict[bytes, tuple[Tensor, ...]] = OrderedDict()

    def to(self, device: str) -> None:
        self._device = device

    @cached_property
    def _encoder(self) -> Encoder:
        return self.encoder_class(self.weights, f"{self.name}.weights").to(self._device)

    @torch.no_grad()
    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        values: list[float] = []
        for start in range(0, len(episodes), _BATCH):
            some = episodes[start : start + _BATCH]
            sketches = self._encode([each.canvas() for each in some])
            values += distance(sketches, self._encode([each.reference() for each in some])).tolist()
        return values

    def _encode(self, canvases: Sequence[NDArray[np.float32]]) -> Encoding:
        keys = [each.tobytes() for each in canvases]
        if new := {
            key: each for key, each in zip(keys, canvases, strict=True) if key not in self._seen
        }:
            layers, embedding = self._encoder(stack_canvases(new.values()).to(self._device))
            self._seen.update(zip(new, zip(*layers, embedding, strict=True), strict=True))
        for key in keys:
            self._seen.move_to_end(key)
        *layers, embedding = map(torch.stack, zip(*(self._seen[key] for key in keys), strict=True))
        while len(self._seen) > _KEPT:
            self._seen.popitem(last=False)
        return Encoding(layers, embedding)


class ClipDistance(_Judge):
    name = "clip-distance"
    encoder_class = Clip


class Dinov2Distance(_Judge):
    name = "dinov2-distance"
    encoder_class = Dinov2
