"""Pickers that have never met a sender."""

import torch
from torch import Tensor

from isqa_bench.referential import Pick, PickerView
from isqa_bench_plugins.common.encoders import Clip, Encoder, HalfSizeDinov2
from isqa_bench_plugins.common.gist import gist_of, likeness
from isqa_bench_plugins.common.tensors import seeded_uniform

from .waiting import ScoringPicker


class _Stranger(ScoringPicker):
    """Sets the sketch against each candidate's line drawing, through a frozen model."""

    name: str
    encoder: type[Encoder]
    sharpness: float  # from likeness to logits, which fits the picks of the dev split

    def __init__(self, weights: str, confidence: float) -> None:
        super().__init__(confidence)
        self._gist = gist_of(self.encoder, str(weights), f"{self.name}.weights")

    def scores(self, view: PickerView) -> Tensor:
        drawings = self._gist.of_pictures(view.pictures)
        games = zip(self._gist.of_sketches(view.canvas), view.candidates, strict=True)
        return self.sharpness * torch.stack([likeness(e, drawings[own]) for e, own in games])


class ClipPicker(_Stranger):
    name, encoder, sharpness = "clip", Clip, 70.0


class Dinov2Picker(_Stranger):
    name, encoder, sharpness = "dinov2", HalfSizeDinov2, 40.0


class RandomPicker:
    def pick(self, view: PickerView) -> Pick:
        return Pick(scores=seeded_uniform(view.seed, view.candidates.shape[1:]))
