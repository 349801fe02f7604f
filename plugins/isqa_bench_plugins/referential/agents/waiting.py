"""When a picker waits."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from isqa_bench import InputError
from isqa_bench.referential import Pick, PickerView


class ScoringPicker(nn.Module, ABC):
    """It waits while its best candidate's probability is under `confidence`, and rounds remain.

    In training it always waits, so that every round has a loss.
    """

    settable: tuple[str, ...] = ("confidence",)

    def __init__(self, confidence: float) -> None:
        super().__init__()
        if not 0 <= confidence <= 1:
            raise InputError(f"confidence {confidence} is outside [0, 1].")
        self.confidence = confidence

    @abstractmethod
    def scores(self, view: PickerView) -> Tensor:
        """Logits [B,K]."""

    def pick(self, view: PickerView) -> Pick:
        scores = self.scores(view)
        unsure = (scores.softmax(1).amax(1) < self.confidence) | self.training
        return Pick(scores=scores, wait=unsure & (view.round < view.rounds))


def cosines(sketches: Tensor, pictures: Tensor, candidates: Tensor) -> Tensor:
    """Of each of sketches[B,D] with its candidates[B,K] among pictures[N,D]."""
    unit = nn.functional.normalize
    return torch.gather(unit(sketches) @ unit(pictures).T, 1, candidates)
