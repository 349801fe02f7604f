"""Metrics of the structure of a sender's code, on a frozen ResNet-18's features of its sketches."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import require_sketches, stack_canvases, stack_images
from isqa_bench.referential import Episode
from isqa_bench_plugins.common.encoders import ResNet18
from isqa_bench_plugins.common.similarity import Similarity, similarity_of
from isqa_bench_plugins.common.tensors import distinct

from . import measures

_BATCH_SIZE = 32


class _StructureMetric:
    """A pooled metric, whose rows hold each sketch's features and class.

    No candidate is involved, so each picture is its own cluster in the statistics.
    """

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
        require_sketches(episodes)
        canvases = stack_canvases(episode.canvas() for episode in episodes)
        return [
            {"sketch": sketch, "label": episode.sample.label, "unit": episode.sample.id}
            for episode, sketch in zip(episodes, self._features(canvases), strict=True)
        ]

    @torch.no_grad()
    def _features(self, images: Tensor) -> list[list[float]]:
        """Return unit-length features. Equal images are encoded once, so that theirs are equal."""
        unique, index = distinct(images)
        batches = unique.split(_BATCH_SIZE)
        embeddings = [self._network(batch.to(self._device)).embedding for batch in batches]
        normalised = torch.nn.functional.normalize(torch.cat(embeddings)).cpu().double()
        return normalised.round(decimals=4)[index].tolist()


def _column(rows: pd.DataFrame, name: str) -> measures.Floats:
    return np.array(rows[name].tolist())


class Symbolicity(_StructureMetric):
    """The accuracy, in percent, of a linear probe that predicts a sketch's class."""

    name, bounds = "symbolicity", (0, 100)
    undefined = "it needs pictures of several classes"

    def reduce(self, rows: pd.DataFrame) -> float:
        return 100 * measures.probe_accuracy(_column(rows, "sketch"), rows["label"])


class TopographicSimilarity(_StructureMetric):
    """Spearman's correlation of the distances between pictures and between their sketches."""

    name, bounds = "topographic-similarity", (-1, 1)
    undefined = "it needs three sketches, and some that differ"

    def measure(self, episodes: Sequence[Episode]) -> list[dict[str, object]]:
        meanings = self._features(stack_images(episode.image() for episode in episodes))
        rows = zip(super().measure(episodes), meanings, strict=True)
        return [{**row, "meaning": meaning} for row, meaning in rows]

    def reduce(self, rows: pd.DataFrame) -> float:
        meanings, sketches = _column(rows, "meaning"), _column(rows, "sketch")
        return measures.pair_correlation(meanings, sketches, ranked=True)

    def p_value(self, rows: pd.DataFrame) -> float:
        meanings, sketches = _column(rows, "meaning"), _column(rows, "sketch")
        return measures.pair_p_value(meanings, sketches, ranked=True)


class Semanticity(_StructureMetric):
    """Pearson's correlation of the distances between class names and between mean sketches.

    No class is paired with itself, which would give random vectors a high score.
    """

    name, bounds = "semanticity", (-1, 1)

    def __init__(self, features: str, subsample: int | None, similarity: str) -> None:
        super().__init__(features, subsample)
        self._similarity = str(similarity)

    @cached_property
    def _words(self) -> Similarity:
        return similarity_of(self._similarity, self.name)

    def reduce(self, rows: pd.DataFrame) -> float:
        return measures.pair_correlation(*self._class_vectors(rows), ranked=False)

    def p_value(self, rows: pd.DataFrame) -> float:
        return measures.pair_p_value(*self._class_vectors(rows), ranked=False)

    def _class_vectors(self, rows: pd.DataFrame) -> tuple[ArrayLike, ArrayLike]:
        """Return the embedding of each class's name, and the mean features of its sketches."""
        means = pd.DataFrame(_column(rows, "sketch")).groupby(rows["label"].to_numpy()).mean()
        names = [label.rpartition("/")[2].replace("_", " ") for label in means.index]
        return self._words.embeddings(names), means.to_numpy()


class PositiveSignalling(_StructureMetric):
    """The mutual information between a sketch's class and its cluster, in bits beyond chance."""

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
        corrected, uncorrected = measures.information_beyond_chance(rows["label"], rows["kind"])
        return {"value": corrected, "uncorrected": uncorrected}
