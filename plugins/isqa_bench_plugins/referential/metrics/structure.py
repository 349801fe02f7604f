"""What structure the sketches have, on a frozen ResNet-18's features of them."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import stack_canvases, stack_images
from isqa_bench.referential import Episode
from isqa_bench_plugins.common.encoders import ResNet18
from isqa_bench_plugins.common.similarity import Similarity, similarity_of
from isqa_bench_plugins.common.tensors import distinct

from . import measures

_BATCH = 32


class _OfFeatures:
    """Each row has its sketch's features and its class. No candidate counts, so each is a unit."""

    name: str
    resamples = 100
    undefined = "it needs sketches that differ, of pictures in several classes"

    def __init__(self, features: str, subsample: int | None) -> None:
        if subsample is not None and subsample < 1:
            raise InputError(f"subsample must be a whole number from 1, or null: not {subsample}.")
        self._weights, self.subsample, self._device = str(features), subsample, "cpu"

    def to(self, device: str) -> None:
        self._device = device

    @cached_property
    def _network(self) -> ResNet18:
        return ResNet18(self._weights, f"{self.name}.features").to(self._device).eval()

    def measure(self, episodes: Sequence[Episode]) -> list[dict[str, object]]:
        canvases = stack_canvases(each.canvas() for each in episodes)
        return [
            {"sketch": sketch, "label": each.sample.label, "unit": each.sample.id}
            for each, sketch in zip(episodes, self._features(canvases), strict=True)
        ]

    @torch.no_grad()
    def _features(self, images: Tensor) -> list[list[float]]:
        """Equal images get equal features, which batches of different sizes might not give."""
        different, index = distinct(images)
        found = [self._network(each.to(self._device)).embedding for each in different.split(_BATCH)]
        unit = torch.nn.functional.normalize(torch.cat(found)).cpu().double()
        return unit.round(decimals=4)[index].tolist()


def _column(rows: pd.DataFrame, name: str) -> measures.Floats:
    return np.array(rows[name].tolist())


class Symbolicity(_OfFeatures):
    name, bounds = "symbolicity", (0, 100)
    undefined = "it needs pictures of several classes"

    def reduce(self, rows: pd.DataFrame) -> float:
        return 100 * measures.probe_accuracy(_column(rows, "sketch"), rows["label"])


class TopographicSimilarity(_OfFeatures):
    name, bounds = "topographic-similarity", (-1, 1)
    undefined = "it needs three sketches, and some that differ"

    def measure(self, episodes: Sequence[Episode]) -> list[dict[str, object]]:
        meanings = self._features(stack_images(each.image() for each in episodes))
        rows = zip(super().measure(episodes), meanings, strict=True)
        return [{**row, "meaning": meaning} for row, meaning in rows]

    def reduce(self, rows: pd.DataFrame) -> float:
        return measures.pair_correlation(_column(rows, "meaning"), _column(rows, "sketch"), True)

    def p_value(self, rows: pd.DataFrame) -> float:
        return measures.pair_p_value(_column(rows, "meaning"), _column(rows, "sketch"), True)


class Semanticity(_OfFeatures):
    """No class is paired with itself, which would give random vectors a high score."""

    name, bounds = "semanticity", (-1, 1)

    def __init__(self, features: str, subsample: int | None, similarity: str) -> None:
        super().__init__(features, subsample)
        self._similarity = str(similarity)

    @cached_property
    def _words(self) -> Similarity:
        return similarity_of(self._similarity, self.name)

    def reduce(self, rows: pd.DataFrame) -> float:
        return measures.pair_correlation(*self._classes(rows), False)

    def p_value(self, rows: pd.DataFrame) -> float:
        return measures.pair_p_value(*self._classes(rows), False)

    def _classes(self, rows: pd.DataFrame) -> tuple[ArrayLike, ArrayLike]:
        """Each one's word vector, and its mean sketch."""
        means = pd.DataFrame(_column(rows, "sketch")).groupby(rows["label"].to_numpy()).mean()
        names = [each.rpartition("/")[2].replace("_", " ") for each in means.index]
        return self._words.embeddings(names), means.to_numpy()


class PositiveSignalling(_OfFeatures):
    name = "positive-signalling"
    undefined = "it needs pictures of several classes"

    def __init__(self, features: str, subsample: int | None, clusters: int) -> None:
        super().__init__(features, subsample)
        if clusters < 2:
            raise InputError(f"positive-signalling needs 2 clusters or more, not {clusters}.")
        self._clusters = clusters

    def annotate(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(kind=measures.cluster(_column(rows, "sketch"), self._clusters))

    def reduce(self, rows: pd.DataFrame) -> dict[str, float]:
        if rows["label"].nunique() < 2:
            return {"value": math.nan}
        beyond, full = measures.information_beyond_chance(rows["label"], rows["kind"])
        return {"value": beyond, "uncorrected": full}
