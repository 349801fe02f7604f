"""CMMD: how far each word's final canvases are from people's drawings of it."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray
from PIL.Image import Image

from isqa_bench import InputError, Unavailable
from isqa_bench.kit import load_image, photo_files, stack_images
from isqa_bench.pictionary import Episode, normalise
from isqa_bench_plugins.common.encoders import ClipLarge, Dinov2, Encoder

from ..datasets.quickdraw import is_among
from .reference import NO_REFERENCE, AgainstPeople
from .wins import Row, row_of

_MOST = 16  # of people's drawings of a word, and of photos


Vectors = NDArray[np.float64]


def mmd(first: ArrayLike, second: ArrayLike) -> tuple[float, float]:
    """1000 times the squared MMD of unit vectors: biased, and unbiased if each set has two."""
    x, y = (np.asarray(each, float) for each in (first, second))
    if not (len(x) and len(y)):
        return math.nan, math.nan
    x, y = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (x, y))
    within = [np.exp((each @ each.T - 1) / 100) for each in (x, y)]  # exp(-d^2 / 200)
    between = np.exp((x @ y.T - 1) / 100).mean()
    apart = [(k.sum() - len(k)) / (k.size - len(k)) if len(k) > 1 else math.nan for k in within]
    return 1000 * (sum(k.mean() for k in within) - 2 * between), 1000 * (sum(apart) - 2 * between)


class _Mmd(AgainstPeople):
    name: str
    encoder_class: type[Encoder]
    undefined = "too few drawings of a word are on both sides, or there are no photos"
    bounds = (0, math.inf)
    resamples = 200

    def __init__(self, reference: str | None, photos: str | None, weights: str) -> None:
        super().__init__(reference)
        self._weights, self._device = str(weights), "cpu"
        self._photos = photo_files(Path(photos).expanduser())[:_MOST] if photos else []
        if photos and not self._photos:
            raise InputError(f"{photos}: holds no photos.")
        self._vectors: dict[str, Vectors] = {}
        self._by_word: dict[object, list[float]] = {}

    def to(self, device: str) -> None:
        self._device = device

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        if not self._people:
            raise Unavailable(NO_REFERENCE)
        rows = []
        for episode in episodes:
            word = normalise(episode.sample.text)
            known = self._theirs(word, sources := self._left_out(episode))
            vector = self._embed([episode.canvas()])[0].round(5) if known else None
            rows.append(row_of(episode, word=word, vector=vector, sources=sources))
        return rows

    def reduce(self, rows: pd.DataFrame) -> dict[str, float]:
        games: dict[str, list[tuple[list[float], list[str]]]] = {}
        for word, vector, sources in rows[["word", "vector", "sources"]].to_numpy():
            if isinstance(vector, list):
                games.setdefault(word, []).append((vector, sources))
        table = np.array([self._of_word(word, own) for word, own in games.items()])
        means = []
        for column in table.reshape(-1, 4).T:
            known = ~np.isnan(column)
            means.append(column[known].mean() if known.any() else math.nan)
        return dict(zip(("value", "unbiased", "human-human", "human-photo"), means, strict=True))

    def _of_word(self, word: str, games: list[tuple[list[float], list[str]]]) -> list[float]:
        key = word, tuple((tuple(vector[:16]), tuple(sources)) for vector, sources in games)
        if key not in self._by_word:
            replayed = {each for _, sources in games for each in sources}
            people = self._theirs(word, replayed)
            self._by_word[key] = [
                *mmd([vector for vector, _ in games], people),
                mmd(people[::2], people[1::2])[0],
                mmd(people, self._photo_vectors)[0],
            ]
        return self._by_word[key]

    def _theirs(self, word: str, without: Iterable[str] = ()) -> list[Vectors]:
        sources, plays = set(without), self._people.get(word, ())
        drawn = (each for each in plays if each.canvas and not is_among(each.key, sources))
        for play in (plays := [*islice(drawn, _MOST)]):
            if play.canvas and play.key not in self._vectors:
                self._vectors[play.key] = self._embed([play.canvas()])[0]
        return [self._vectors[each.key] for each in plays]

    @cached_property
    def _photo_vectors(self) -> list[Vectors]:
        return [self._embed([load_image(each, 336)])[0] for each in self._photos]

    @cached_property
    def _encoder(self) -> Encoder:
        return self.encoder_class(self._weights, f"{self.name}.weights").to(self._device)

    @torch.no_grad()
    def _embed(self, images: Sequence[Image]) -> Vectors:
        pixels = stack_images(each.convert("RGB") for each in images).to(self._device)
        return np.asarray(self._encoder(pixels).embedding.double().cpu())


class ClipMmd(_Mmd):
    name = "cmmd"
    encoder_class = ClipLarge


class Dinov2Mmd(_Mmd):
    name = "dinov2-mmd"
    encoder_class = Dinov2
