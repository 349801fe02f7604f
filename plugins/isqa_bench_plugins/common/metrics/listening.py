"""Positive listening: what a game scores, less what it would with another game's sketch."""

from collections.abc import Sequence

import torch
from torch import Tensor

from isqa_bench import Episode, ReceiverView, ScoredRun, referential
from isqa_bench.kit import answer_accuracy, seeds_of, stack_canvases
from isqa_bench_plugins.referential.metrics.asking import picks_right

_BATCH = 32


class PositiveListening:
    """The player reads both sketches afresh, as in a last round, so a deaf one scores exactly 0."""

    bounds = (-100, 100)

    def __init__(self) -> None:
        self._device = "cpu"

    def to(self, device: str) -> None:
        self._device = device

    def attend(self, run: ScoredRun) -> None:
        self._run = run

    @torch.no_grad()
    def measure(self, episodes: Sequence[Episode] | Sequence[referential.Episode]) -> list[float]:
        values: list[float] = []
        for start in range(0, len(episodes), _BATCH):
            some = episodes[start : start + _BATCH]
            own, other = (self._scores(some, each) for each in (some, self._run.others(some)))
            values += (100 * (own - other)).tolist()
        return values

    def _scores(
        self,
        episodes: Sequence[Episode | referential.Episode],
        sketched: Sequence[Episode | referential.Episode],
    ) -> Tensor:
        canvas = stack_canvases(each.canvas() for each in sketched)
        canvas, rounds = canvas.to(self._device), self._run.rules["rounds"]
        if picks := [each for each in episodes if isinstance(each, referential.Episode)]:
            return picks_right(self._run.member("picker"), picks, canvas, rounds)
        samples = [each.sample for each in episodes if isinstance(each, Episode)]
        view = ReceiverView(
            canvas=canvas,
            question=[each.question for each in samples],
            round=rounds,
            rounds=rounds,
            seed=seeds_of([each.id for each in samples], self._device),
        )
        receiver = self._run.member("receiver")
        with receiver.answering_for(f"the batch from episode {samples[0].id}"):
            answers = zip(receiver.player.read(view).answers, samples, strict=True)
            return torch.tensor([answer_accuracy(*each) for each in answers], dtype=torch.float64)
