"""The judge `recognition`: whether a sketch shows its own picture, and not just any drawing."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256

import torch
from PIL.Image import Image
from torch import Tensor

from isqa_bench import InputError, Unavailable
from isqa_bench.kit import SketchEpisode, require_sketches, stack_canvases, stack_images

from ..embeddings import SketchEmbedder, debiased_similarity, shared_embedder
from ..encoders import Clip

_BATCH_SIZE = 32
_TIE = 1e-6  # Similarities this close are a tie, which counts as half a win.


class Recognition:
    """The share of distractors to which CLIP prefers the sketch's own picture, in percent.

    The suite is cut into blocks of `lineup` pictures, each of which is a distractor for the rest.
    A sketch of anything else therefore scores 50.
    """

    bounds = (0, 100)

    def __init__(self, weights: str, lineup: int, subsample: int | None) -> None:
        if lineup < 3 or (subsample is not None and subsample < 1):
            raise InputError("recognition needs a lineup from 3, and a subsample from 1 or null.")
        self._weights, self._device = str(weights), "cpu"
        self._lineup, self.subsample = lineup, subsample
        self._distractors: dict[bytes, Tensor] = {}  # the latest embeddings, by a hash of pixels

    def to(self, device: str) -> None:
        self._device = device

    @cached_property
    def _embedder(self) -> SketchEmbedder:
        return shared_embedder(Clip, self._weights, "recognition.weights")

    @torch.no_grad()
    def measure(self, episodes: Sequence[SketchEpisode]) -> list[dict[str, object]]:
        require_sketches(episodes)
        rows: list[dict[str, object]] = []
        for start in range(0, len(episodes), _BATCH_SIZE):
            batch = episodes[start : start + _BATCH_SIZE]
            canvases = stack_canvases(episode.canvas() for episode in batch)
            sketches = self._embedder.of_sketches(canvases.to(self._device))
            targets = self._embed_pictures([episode.image() for episode in batch])
            rows += map(self._row, batch, sketches, targets)
        return rows

    def _row(self, episode: SketchEpisode, sketch: Tensor, target: Tensor) -> dict[str, object]:
        distractors = self._embed_distractors(episode.lineup(self._lineup))
        similarity = debiased_similarity(sketch, torch.stack([target, *distractors]))
        margin = similarity[0] - similarity[1:]
        wins = ((margin > _TIE).float() + (margin >= -_TIE).float()).mean() / 2
        # The value depends only on the picture, so that is its cluster, whatever the game's is.
        cluster = getattr(episode.sample, "unit", episode.sample.id)
        return {"value": 100 * wins.item(), "unit": cluster}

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

    def _embed_pictures(self, images: Sequence[Image]) -> Tensor:
        return self._embedder.of_pictures(stack_images(images, self._device))
