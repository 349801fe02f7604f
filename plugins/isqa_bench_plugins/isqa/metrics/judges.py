"""The judges of interpretability: the paper's Eq. 3, between a sketch and the reference drawing."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from isqa_bench import Episode, InputError
from isqa_bench.kit import require_sketches, stack_canvases
from isqa_bench_plugins.common.encoders import (
    CachedEncoder,
    Clip,
    Dinov2,
    Encoder,
    Encoding,
    distance,
    shared_encoder,
)

_BATCH_SIZE = 8


class _DistanceJudge:
    """The distance on one pretrained encoder's features, which loads on first use.

    It reads the first `subsample` episodes, or all of them for None.
    """

    name: str
    encoder_class: type[Encoder]

    def __init__(self, weights: str, subsample: int | None) -> None:
        if subsample is not None and not (isinstance(subsample, int) and subsample > 0):
            raise InputError(f"subsample must be a whole number from 1, or null: not {subsample}.")
        self.weights, self.subsample = str(weights), subsample
        self._device = "cpu"

    def to(self, device: str) -> None:
        self._device = device

    @cached_property
    def _encoder(self) -> CachedEncoder:
        return shared_encoder(self.encoder_class, self.weights, f"{self.name}.weights")

    @torch.no_grad()
    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        require_sketches(episodes)
        values: list[float] = []
        for start in range(0, len(episodes), _BATCH_SIZE):
            batch = episodes[start : start + _BATCH_SIZE]
            sketches = self._encode([episode.canvas() for episode in batch])
            references = self._encode([episode.reference() for episode in batch])
            values += distance(sketches, references).tolist()
        return values

    def _encode(self, canvases: Sequence[NDArray[np.float32]]) -> Encoding:
        return self._encoder(stack_canvases(canvases).to(self._device))


class ClipDistance(_DistanceJudge):
    """The distance on the features of CLIP ViT-B/32."""

    name = "clip-distance"
    encoder_class = Clip


class Dinov2Distance(_DistanceJudge):
    """The distance on the features of DINOv2-small."""

    name = "dinov2-distance"
    encoder_class = Dinov2
