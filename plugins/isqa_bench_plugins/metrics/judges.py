"""Interpretability: Eq. 3 between the final sketch and the suite's reference drawing."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import torch

from isqa_bench import Episode, InputError

from .._shared.encoders import Clip, Dinov2, Encoder, Encoding, distance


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
        self._encode = lru_cache(maxsize=128)(self._encode_once)

    def to(self, device: str) -> None:
        self._device = device

    @cached_property
    def _encoder(self) -> Encoder:
        return self.encoder_class(self.weights, f"{self.name}.weights").to(self._device)

    @torch.no_grad()
    def _encode_once(self, canvas: bytes, size: tuple[int, int]) -> Encoding:
        pixels = torch.tensor(np.frombuffer(canvas, np.float32), device=self._device)
        return self._encoder(pixels.view(1, 1, *size))

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        values = []
        for episode in episodes:
            sketch = self._encode(episode.canvas().tobytes(), episode.size)
            reference = self._encode(episode.reference().tobytes(), episode.size)
            values.append(distance(sketch, reference).item())
        return values


class ClipDistance(_Judge):
    name = "clip-distance"
    encoder_class = Clip


class Dinov2Distance(_Judge):
    name = "dinov2-distance"
    encoder_class = Dinov2
