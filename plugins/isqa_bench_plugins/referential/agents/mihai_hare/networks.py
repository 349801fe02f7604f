"""A pair in Mihai and Hare's manner: small networks on one frozen backbone, and free lines."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench.referential import PickerView, Strokes, StrokeView
from isqa_bench_plugins.common.cache import Remembered
from isqa_bench_plugins.common.encoders import ResNet18

from ..waiting import ScoringPicker, cosines

# These were chosen on held-out training photos.
_SIZE, _STAGES, _CHANNELS = 64, 2, 128  # what the backbone is given, and how far it goes
_NARROW, _GRID, _HIDDEN, _EMBEDDING = 32, 4, 256, 64
_SHARPNESS = 10


class Backbone:
    """ResNet-18's features. It is no module, so that it is neither trained nor saved."""

    def __init__(self, weights: str, setting: str) -> None:
        self._network = ResNet18(str(weights), setting).eval()
        self.remembered = Remembered(self, 400)

    def __call__(self, image: Tensor) -> Tensor:
        small = functional.adaptive_avg_pool2d(image, _SIZE)
        features: Tensor = self._network.to(image.device)(small, _STAGES).layers[-1]
        return features


def _head(outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.BatchNorm2d(_CHANNELS, affine=False),
        nn.Conv2d(_CHANNELS, _NARROW, 1),
        nn.AdaptiveAvgPool2d(_GRID),
        nn.Flatten(),
        nn.Linear(_NARROW * _GRID**2, _HIDDEN),
        nn.GELU(),
        nn.Linear(_HIDDEN, outputs),
    )


class Coder(nn.Module):
    """It has `strokes` lines for each of `rounds`, each an offset from a learnt start.

    Under other rules it draws those in their order, as many as it may.
    """

    settable = ("backbone",)

    def __init__(self, strokes: int, rounds: int, backbone: str) -> None:
        super().__init__()
        count, self._backbone = strokes * rounds, Backbone(backbone, "sender.backbone")
        start = 0.15 + 0.7 * torch.rand(count, 1, 2) + 0.1 * torch.randn(count, 2, 2)
        self.start = nn.Parameter(start.clamp(0.05, 0.95).logit())
        self.offsets = _head(4 * count)

    def draw(self, view: StrokeView) -> Strokes:
        offsets = self.offsets(self._backbone.remembered(view.image))
        lines = (self.start + offsets.unflatten(1, self.start.shape)).sigmoid()
        return Strokes(points=lines[:, view.strokes * (view.round - 1) : view.strokes * view.round])


class Matcher(ScoringPicker):
    settable = (*ScoringPicker.settable, "backbone")

    def __init__(self, backbone: str, confidence: float) -> None:
        super().__init__(confidence)
        self._backbone = Backbone(backbone, "picker.backbone")
        self.sketches, self.pictures = _head(_EMBEDDING), _head(_EMBEDDING)

    def scores(self, view: PickerView) -> Tensor:
        sketches = self.sketches(self._backbone(view.canvas))
        pictures = self.pictures(self._backbone.remembered(view.pictures))
        return _SHARPNESS * cosines(sketches, pictures, view.candidates)
