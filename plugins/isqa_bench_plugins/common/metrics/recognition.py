"""Whether a sketch shows its own picture, and not just whether it looks like a drawing."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from torch import Tensor

from isqa_bench import InputError, Item, Unavailable
from isqa_bench.kit import stack_canvases, stack_images

from ..encoders import Clip
from ..gist import Gist, gist_of, likeness

_BATCH = 32
_TIE = 1e-6


class Sketched(Protocol):
    """An episode of either game."""

    @property
    def sample(self) -> Item: ...

    def canvas(self) -> NDArray[np.float32]: ...

    def image(self) -> Image: ...

    def lineup(self, count: int) -> Sequence[Image]: ...


class Recognition:
    """The share of the other pictures in a `lineup` to which the sketch's own is preferred.

    Each picture of a lineup is a foil for the rest, so a sketch of anything else scores 50.
    """

    bounds = (0, 100)

    def __init__(self, weights: str, lineup: int, subsample: int | None) -> None:
        if lineup < 3 or (subsample is not None and subsample < 1):
            raise InputError("recognition needs a lineup from 3, and a subsample from 1 or null.")
        self._weights, self._device = str(weights), "cpu"
        self._lineup, self.subsample = lineup, subsample
        self._others: dict[bytes, Tensor] = {}

    def to(self, device: str) -> None:
        self._device = device

    @cached_property
    def _gist(self) -> Gist:
        return gist_of(Clip, self._weights, "recognition.weights")

    @torch.no_grad()
    def measure(self, episodes: Sequence[Sketched]) -> list[dict[str, object]]:
        rows: list[dict[str, object]] = []
        for start in range(0, len(episodes), _BATCH):
            some = episodes[start : start + _BATCH]
            canvases = stack_canvases(each.canvas() for each in some)
            sketches = self._gist.of_sketches(canvases.to(self._device))
            pictures = self._drawn([each.image() for each in some])
            rows += map(self._row, some, sketches, pictures)
        return rows

    def _row(self, episode: Sketched, sketch: Tensor, own: Tensor) -> dict[str, object]:
        lineup = {sha256(each.tobytes()).digest(): each for each in episode.lineup(self._lineup)}
        if len(lineup) < 2:
            raise Unavailable("it needs a suite of at least three pictures")
        if new := [id for id in lineup if id not in self._others]:
            self._others.update(zip(new, self._drawn([lineup[id] for id in new]), strict=True))
        self._others = {key: self._others[key] for key in lineup}
        scores = likeness(sketch, torch.stack([own, *self._others.values()]))
        lead = scores[0] - scores[1:]
        wins = ((lead > _TIE).float() + (lead >= -_TIE).float()).mean() / 2
        picture = getattr(episode.sample, "unit", episode.sample.id)
        return {"value": 100 * wins.item(), "unit": picture}

    def _drawn(self, images: Sequence[Image]) -> Tensor:
        return self._gist.of_pictures(stack_images(images, self._device))
