"""The metric `learnability`: how quickly a new picker learns a sender's code from examples."""

import math
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench import InputError
from isqa_bench.kit import require_sketches, stack_canvases, stack_images
from isqa_bench.referential import Episode

from ..agents.mihai_hare.networks import Backbone
from .measures import Floats

_EXAMPLES = (25, 50, 100, 200)
_CANDIDATES = 20
_GRID, _WIDTH = 4, 384  # of the pooled feature map, and of its random projection
_RIDGE = 0.1


class Learnability:
    """The success among 20 candidates of a newcomer that has seen a few sketches and their targets.

    The newcomer is a ridge regression from a sketch's features to its picture's. It learns from the
    first episodes, and is tested on those after the 200th. The score is the mean over the numbers
    of examples, each of which is a part.
    """

    bounds = (0, 100)
    resamples = 50
    undefined = f"it needs {_EXAMPLES[-1] + _CANDIDATES} episodes"

    def __init__(self, features: str, subsample: int | None) -> None:
        if subsample is not None and subsample < 1:
            raise InputError(f"subsample must be a whole number from 1, or null: not {subsample}.")
        self._weights, self.subsample, self._device = str(features), subsample, "cpu"

    def to(self, device: str) -> None:
        self._device = device

    @torch.no_grad()
    def measure(self, episodes: Sequence[Episode]) -> list[dict[str, object]]:
        require_sketches(episodes)
        sketches = self._features(stack_canvases(episode.canvas() for episode in episodes))
        pictures = self._features(stack_images(episode.image() for episode in episodes))
        return [
            {"sketch": sketch, "picture": picture, "unit": episode.sample.id}
            for episode, sketch, picture in zip(episodes, sketches, pictures, strict=True)
        ]

    def reduce(self, rows: pd.DataFrame) -> dict[str, float]:
        sketches, pictures = (np.array(rows[name].tolist()) for name in ("sketch", "picture"))
        first_test = _EXAMPLES[-1]
        tested = slice(
            first_test, first_test + (len(rows) - first_test) // _CANDIDATES * _CANDIDATES
        )
        if tested.stop <= first_test:
            return {"value": math.nan}
        parts = {
            f"after-{count}": _success(
                sketches[:count], pictures[:count], sketches[tested], pictures[tested]
            )
            for count in _EXAMPLES
        }
        return {"value": float(np.mean(list(parts.values()))), **parts}

    @cached_property
    def _backbone(self) -> Backbone:
        return Backbone.shared(self._weights, "learnability.features")

    def _features(self, images: Tensor) -> list[list[float]]:
        """Return features that keep the layout, shortened by a fixed random projection."""
        maps = torch.cat([self._backbone(batch.to(self._device)) for batch in images.split(32)])
        pooled = functional.adaptive_avg_pool2d(maps, _GRID).flatten(1).double().cpu().numpy()
        return (pooled @ _projection(pooled.shape[1])).round(3).tolist()


@cache
def _projection(width: int) -> Floats:
    return np.random.default_rng(0).choice([-1, 1], (width, _WIDTH)) / math.sqrt(_WIDTH)


def _success(
    sketches: Floats, pictures: Floats, new_sketches: Floats, new_pictures: Floats
) -> float:
    """Fit on the examples, and return how often a new sketch finds its picture in its block."""
    inputs, queries = (_unit(each - sketches.mean(0)) for each in (sketches, new_sketches))
    targets, candidates = (_unit(each - pictures.mean(0)) for each in (pictures, new_pictures))
    weights = np.linalg.solve(inputs @ inputs.T + _RIDGE * np.eye(len(inputs)), targets)
    predicted, blocks = queries @ inputs.T @ weights, (-1, _CANDIDATES, _WIDTH)
    scores = (predicted.reshape(blocks) @ candidates.reshape(blocks).transpose(0, 2, 1)).round(9)
    is_best = scores == scores.max(2, keepdims=True)  # A tie is shared among the tied.
    return float(100 * (is_best.diagonal(axis1=1, axis2=2) / is_best.sum(2)).mean())


def _unit(rows: Floats) -> Floats:
    length: Floats = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.where(length > 1e-6, rows / np.maximum(length, 1e-6), 0)
