"""The metric `positive-listening`: how much the sketch adds to the listening agent's score."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor

from isqa_bench import ScoredRun
from isqa_bench.kit import ListeningGame, SketchEpisode, require_sketches, stack_canvases

_BATCH_SIZE = 32


class PositiveListening:
    """An episode's score with its own sketch, minus that with another episode's, in points.

    The agent reads both sketches afresh, as in a last round, so one that ignores them scores 0.
    """

    bounds = (-100, 100)

    def __init__(self) -> None:
        self._device = "cpu"

    def to(self, device: str) -> None:
        self._device = device

    def attend(self, run: ScoredRun) -> None:
        self._run = run

    @torch.no_grad()
    def measure(self, episodes: Sequence[SketchEpisode]) -> list[float]:
        require_sketches(episodes)
        values: list[float] = []
        for start in range(0, len(episodes), _BATCH_SIZE):
            batch = episodes[start : start + _BATCH_SIZE]
            others = self._run.others(batch)
            values += (100 * (self._score(batch, batch) - self._score(batch, others))).tolist()
        return values

    def _score(self, episodes: Sequence[SketchEpisode], shown: Sequence[SketchEpisode]) -> Tensor:
        """Score the agent on the episodes, when it sees the sketches of those in `shown`."""
        canvas = stack_canvases(episode.canvas() for episode in shown).to(self._device)
        return cast(ListeningGame, self._run.game).score_sketches(episodes, canvas, self._run)
