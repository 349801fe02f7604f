"""The base class of pickers that wait when unsure, and the pickers that need no training."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import InputError
from isqa_bench.referential import Pick, PickerView
from isqa_bench_plugins.common.embeddings import debiased_similarity, shared_embedder
from isqa_bench_plugins.common.encoders import Clip, Encoder, HalfSizeDinov2
from isqa_bench_plugins.common.tensors import seeded_uniform


class ScoringPicker(nn.Module, ABC):
    """Waits for another round while its best candidate's probability is under `confidence`.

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
        """Return the candidates' logits [B,K]."""

    def pick(self, view: PickerView) -> Pick:
        scores = self.scores(view)
        unsure = (scores.softmax(1).amax(1) < self.confidence) | self.training
        return Pick(scores=scores, wait=unsure & (view.round < view.rounds))


def candidate_cosines(sketches: Tensor, pictures: Tensor, candidates: Tensor) -> Tensor:
    """Return the cosines [B,K] of sketches [B,D] with their candidates [B,K] in pictures [N,D]."""
    cosines = functional.normalize(sketches) @ functional.normalize(pictures).T
    return torch.gather(cosines, 1, candidates)


class _ZeroShotPicker(ScoringPicker):
    """Compares the sketch with each candidate's line drawing, in a frozen encoder's features."""

    name: str
    encoder: type[Encoder]
    logit_scale: float  # calibrated on the dev split

    def __init__(self, weights: str, confidence: float) -> None:
        super().__init__(confidence)
        self._gist = shared_embedder(self.encoder, str(weights), f"{self.name}.weights")

    def scores(self, view: PickerView) -> Tensor:
        drawings = self._gist.of_pictures(view.pictures)
        episodes = zip(self._gist.of_sketches(view.canvas), view.candidates, strict=True)
        similarities = [
            debiased_similarity(sketch, drawings[candidates]) for sketch, candidates in episodes
        ]
        return self.logit_scale * torch.stack(similarities)


class ClipPicker(_ZeroShotPicker):
    """The zero-shot picker with CLIP ViT-B/32."""

    name, encoder, logit_scale = "clip", Clip, 70.0


class Dinov2Picker(_ZeroShotPicker):
    """The zero-shot picker with DINOv2-small."""

    name, encoder, logit_scale = "dinov2", HalfSizeDinov2, 40.0


class RandomPicker:
    """Picks a random candidate in the first round."""

    def pick(self, view: PickerView) -> Pick:
        return Pick(scores=seeded_uniform(view.seed, view.candidates.shape[1:]))
