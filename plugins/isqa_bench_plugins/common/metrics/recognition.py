"""The judges `recognition` and `margin`: whether a sketch shows its own picture, and no other."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256

import torch
from PIL.Image import Image
from torch import Tensor
from torch.nn import functional

from isqa_bench import InputError, Unavailable
from isqa_bench.kit import (
    SketchEpisode,
    line_drawing,
    require_sketches,
    stack_canvases,
    stack_images,
)

from ..embeddings import SketchEmbedder, debiased_similarity, shared_embedder
from ..encoders import Clip, Dinov2

_BATCH_SIZE = 32
_TIE = 1e-6  # Similarities this close are a tie, which counts as half a win.
_CROP_SIZE, _CROP_MARGIN, _INKED_BELOW = 224, 1.1, 0.9


class Recognition:
    """The share of distractors to which CLIP prefers the sketch's own picture, in percent.

    The suite is cut into blocks of `lineup` pictures, each of which is a distractor for the rest.
    A sketch of anything else therefore scores 50.
    """

    name = "recognition"
    bounds: tuple[int, int] | None = (0, 100)

    def __init__(self, weights: str, lineup: int, subsample: int | None) -> None:
        if lineup < 3 or (subsample is not None and subsample < 1):
            raise InputError(f"{self.name} needs a lineup from 3, and a subsample from 1 or null.")
        self._weights, self._device = str(weights), "cpu"
        self._lineup, self.subsample = lineup, subsample
        self._distractors: dict[bytes, Tensor] = {}  # the latest embeddings, by a hash of pixels

    def to(self, device: str) -> None:
        self._device = device

    @cached_property
    def _embedder(self) -> SketchEmbedder:
        return shared_embedder(Clip, self._weights, f"{self.name}.weights")

    @torch.no_grad()
    def measure(self, episodes: Sequence[SketchEpisode]) -> list[dict[str, object]]:
        require_sketches(episodes)
        rows: list[dict[str, object]] = []
        for start in range(0, len(episodes), _BATCH_SIZE):
            batch = episodes[start : start + _BATCH_SIZE]
            canvases = stack_canvases(episode.canvas() for episode in batch)
            sketches = self._embed_sketches(canvases.to(self._device))
            targets = self._embed_pictures([episode.image() for episode in batch])
            rows += map(self._row, batch, sketches, targets)
        return rows

    def _row(self, episode: SketchEpisode, sketch: Tensor, target: Tensor) -> dict[str, object]:
        distractors = self._embed_distractors(episode.lineup(self._lineup))
        similarity = debiased_similarity(sketch, torch.stack([target, *distractors]))
        # The value depends only on the picture, so that is its cluster, whatever the game's is.
        cluster = getattr(episode.sample, "unit", episode.sample.id)
        return {"value": 100 * self._score(similarity[0] - similarity[1:]).item(), "unit": cluster}

    def _score(self, margins: Tensor) -> Tensor:
        return ((margins > _TIE).float() + (margins >= -_TIE).float()).mean() / 2

    def _embed_distractors(self, images: Sequence[Image]) -> list[Tensor]:
        """Embed the distinct images. Those that the previous episode had too are reused."""
        by_hash = {sha256(image.tobytes()).digest(): image for image in images}
        if len(by_hash) < 2:
            raise Unavailable("it needs a suite of at least three pictures")
        if new := [key for key in by_hash if key not in self._distractors]:
            embeddings = self._embed_pictures([by_hash[key] for key in new])
            self._distractors.update(zip(new, embeddings, strict=True))
        self._distractors = {key: self._distractors[key] for key in by_hash}
        return list(self._distractors.values())

    def _embed_sketches(self, canvases: Tensor) -> Tensor:
        return self._embedder.of_sketches(canvases)

    def _embed_pictures(self, images: Sequence[Image]) -> Tensor:
        return self._embedder.of_pictures(stack_images(images, self._device))


class Margin(Recognition):
    """How much more a sketch resembles its own picture than the distractors, by CLIP and DINOv2.

    Each drawing is first cropped to its ink, so its place and size do not count. The value is the
    mean difference of cosines, times 100. A sketch of anything else scores 0 on average.
    """

    name = "margin"
    bounds = None

    def __init__(self, weights: str, dinov2: str, lineup: int, subsample: int | None) -> None:
        super().__init__(weights, lineup, subsample)
        self._dinov2_weights = str(dinov2)

    @cached_property
    def _dinov2(self) -> SketchEmbedder:
        return shared_embedder(Dinov2, self._dinov2_weights, "margin.dinov2")

    def _score(self, margins: Tensor) -> Tensor:
        return margins.mean()

    def _embed_sketches(self, canvases: Tensor) -> Tensor:
        crops = torch.stack([*map(_cropped_to_ink, canvases)])
        parts = [embedder.of_sketches(crops) for embedder in (self._embedder, self._dinov2)]
        return functional.normalize(torch.cat(parts, 1))

    def _embed_pictures(self, images: Sequence[Image]) -> Tensor:
        return self._embed_sketches(1 - line_drawing(stack_images(images, self._device)))


def _cropped_to_ink(canvas: Tensor) -> Tensor:
    """Return a canvas [1,H,W] as a square of a fixed size, with its ink in the middle."""
    rows, columns = torch.nonzero(canvas[0] < _INKED_BELOW, as_tuple=True)
    if len(rows):
        canvas = canvas[:, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    side = int(max(canvas.shape[1:]) * _CROP_MARGIN) + 2
    tall, wide = side - canvas.shape[1], side - canvas.shape[2]
    sides = (wide // 2, wide - wide // 2, tall // 2, tall - tall // 2)
    square = functional.pad(canvas, sides, value=1)[None]
    return functional.interpolate(square, _CROP_SIZE, mode="bilinear", antialias=True)[0]
