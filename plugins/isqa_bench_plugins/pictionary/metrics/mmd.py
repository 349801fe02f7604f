"""The metrics `cmmd` and `dinov2-mmd`: how far the final canvases are from people's drawings.

Each is the maximum mean discrepancy (MMD) between image embeddings, averaged over the words.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from cachetools import cached
from numpy.typing import ArrayLike, NDArray
from PIL.Image import Image

from isqa_bench import InputError
from isqa_bench.kit import load_image, photo_files, stack_images
from isqa_bench.pictionary import Episode, normalise
from isqa_bench_plugins.common.encoders import ClipLarge, Dinov2, Encoder

from ..datasets.quickdraw import is_among
from .reference import ReferenceMetric
from .wins import Row, grouped_row

_MAX_IMAGES = 16  # of people's drawings of one word, and of photos
_PARTS = ("value", "unbiased", "human-human", "human-photo")

Vector = NDArray[np.float64]
_Canvas = tuple[list[float], list[str]]  # a final canvas's embedding, and the keys that it excludes


def mmd(first: ArrayLike, second: ArrayLike) -> tuple[float, float]:
    """Return the biased and the unbiased estimate of 1000 times the squared MMD of two sets.

    The vectors are normalised first. The unbiased estimate is NaN unless each set has two.
    """
    x, y = np.asarray(first, float), np.asarray(second, float)
    if not (len(x) and len(y)):
        return math.nan, math.nan
    x, y = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in (x, y))
    within, between = [_kernel(x, x), _kernel(y, y)], _kernel(x, y).mean()
    biased = sum(kernel.mean() for kernel in within) - 2 * between
    unbiased = sum(map(_off_diagonal_mean, within)) - 2 * between
    return 1000 * biased, 1000 * unbiased


def _kernel(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return exp(-d^2 / 200) for the distance d between each two unit vectors."""
    return np.exp((x @ y.T - 1) / 100)


def _off_diagonal_mean(kernel: NDArray[np.float64]) -> float:
    count = len(kernel)
    return (kernel.sum() - count) / (kernel.size - count) if count > 1 else math.nan


class _Mmd(ReferenceMetric):
    """The MMD from people's drawings, with two baselines: people's from people's, and photos'."""

    name: str
    encoder_class: type[Encoder]
    undefined = "too few drawings of a word are on both sides, or there are no photos"
    bounds = (0, math.inf)
    resamples = 200

    def __init__(self, reference: str | None, photos: str | None, weights: str) -> None:
        super().__init__(reference)
        self._weights, self._device = str(weights), "cpu"
        self._photos = photo_files(Path(photos).expanduser())[:_MAX_IMAGES] if photos else []
        if photos and not self._photos:
            raise InputError(f"{photos}: holds no photos.")
        self._cached_embed_drawing = cached({}, key=lambda key, canvas: key)(self._embed_drawing)
        # Resampling scores the same canvases of a word many times.
        self._cached_word_scores = cached({}, key=_canvases_key)(self._word_scores)

    def to(self, device: str) -> None:
        self._device = device

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        self._require_reference()
        rows = []
        for episode in episodes:
            word, sources = normalise(episode.sample.text), self._excluded_keys(episode)
            has_reference = bool(self._human_vectors(word, sources))
            vector = self._embed(episode.canvas()).round(5) if has_reference else None
            rows.append(grouped_row(episode, word=word, vector=vector, sources=sources))
        return rows

    def reduce(self, rows: pd.DataFrame) -> dict[str, float]:
        by_word: dict[str, list[_Canvas]] = defaultdict(list)
        for word, vector, sources in rows[["word", "vector", "sources"]].to_numpy():
            if isinstance(vector, list):
                by_word[word].append((vector, sources))
        scores = [self._cached_word_scores(word, canvases) for word, canvases in by_word.items()]
        means = {}
        for part, column in zip(_PARTS, np.reshape(scores, (-1, len(_PARTS))).T, strict=True):
            defined = column[~np.isnan(column)]
            means[part] = defined.mean() if len(defined) else math.nan
        return means

    def _word_scores(self, word: str, canvases: Sequence[_Canvas]) -> list[float]:
        """Return one word's score for each of `_PARTS`."""
        people = self._human_vectors(word, {key for _, sources in canvases for key in sources})
        return [
            *mmd([vector for vector, _ in canvases], people),
            mmd(people[::2], people[1::2])[0],
            mmd(people, self._photo_vectors)[0],
        ]

    def _human_vectors(self, word: str, excluded: Iterable[str] = ()) -> list[Vector]:
        """Return the embeddings of people's first drawings of a word, apart from the excluded."""
        sources = set(excluded)
        vectors = (
            self._cached_embed_drawing(play.key, play.canvas)
            for play in self._reference.get(word, ())
            if play.canvas and not is_among(play.key, sources)
        )
        return list(islice(vectors, _MAX_IMAGES))

    def _embed_drawing(self, key: str, canvas: Callable[[], Image]) -> Vector:
        return self._embed(canvas())

    @cached_property
    def _photo_vectors(self) -> list[Vector]:
        return [self._embed(load_image(file, 336)) for file in self._photos]

    @cached_property
    def _encoder(self) -> Encoder:
        return self.encoder_class(self._weights, f"{self.name}.weights").to(self._device)

    @torch.no_grad()
    def _embed(self, image: Image) -> Vector:
        pixels = stack_images([image.convert("RGB")]).to(self._device)
        return np.asarray(self._encoder(pixels).embedding[0].double().cpu())


def _canvases_key(word: str, canvases: Sequence[_Canvas]) -> tuple[object, ...]:
    """Return a cache key for a word's canvases. The start of an embedding identifies it."""
    return word, *((tuple(vector[:16]), tuple(sources)) for vector, sources in canvases)


class ClipMmd(_Mmd):
    """CMMD: the MMD in the embeddings of CLIP ViT-L/14."""

    name = "cmmd"
    encoder_class = ClipLarge


class Dinov2Mmd(_Mmd):
    """The MMD in the embeddings of DINOv2-small."""

    name = "dinov2-mmd"
    encoder_class = Dinov2
