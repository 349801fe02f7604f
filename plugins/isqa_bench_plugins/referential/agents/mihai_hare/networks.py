"""A sender and a picker after Mihai and Hare (2021): small heads on a frozen ResNet-18."""

from pathlib import Path
from weakref import WeakValueDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench.referential import PickerView, Strokes, StrokeView
from isqa_bench_plugins.common.cache import TensorCache
from isqa_bench_plugins.common.encoders import ResNet18

from ..pickers import ScoringPicker, candidate_cosines

# These were tuned on held-out training photos.
_INPUT_SIZE, _STAGES, _CHANNELS = 64, 2, 128  # the backbone's input side, depth and output width
_BOTTLENECK, _GRID, _HIDDEN, _EMBEDDING = 32, 4, 256, 64
_LOGIT_SCALE = 10


class Backbone:
    """ResNet-18's feature maps. It is not an `nn.Module`, so it is neither trained nor saved."""

    def __init__(self, weights: str, setting: str) -> None:
        self._network = ResNet18(str(weights), setting).eval()
        self.cached = TensorCache(self, megabytes=400)  # for pictures, which recur

    @staticmethod
    def shared(weights: str, setting: str) -> "Backbone":
        """Return the backbone that all agents with these weights share, as a population's do."""
        file = ResNet18.locate(str(weights), setting)
        key = file, file.stat().st_ctime_ns
        # An agent's initial weights must not depend on whether it is the first to build this.
        with torch.random.fork_rng(devices=[]):
            return _backbones.get(key) or _backbones.setdefault(key, Backbone(weights, setting))

    def __call__(self, image: Tensor) -> Tensor:
        small = functional.adaptive_avg_pool2d(image, _INPUT_SIZE)
        features: Tensor = self._network.to(image.device)(small, _STAGES).layers[-1]
        return features


_backbones = WeakValueDictionary[tuple[Path, int], Backbone]()


def _head(outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.BatchNorm2d(_CHANNELS, affine=False),
        nn.Conv2d(_CHANNELS, _BOTTLENECK, 1),
        nn.AdaptiveAvgPool2d(_GRID),
        nn.Flatten(),
        nn.Linear(_BOTTLENECK * _GRID**2, _HIDDEN),
        nn.GELU(),
        nn.Linear(_HIDDEN, outputs),
    )


class Coder(nn.Module):
    """A sender that predicts `strokes` lines for each of `rounds`.

    They are per-image offsets from a learned default set of lines. If the rules allow another
    number of strokes or rounds, it draws its lines in order until they or the allowance run out.
    """

    settable = ("backbone",)

    def __init__(self, strokes: int, rounds: int, backbone: str) -> None:
        super().__init__()
        count, self._backbone = strokes * rounds, Backbone.shared(backbone, "sender.backbone")
        start = 0.15 + 0.7 * torch.rand(count, 1, 2) + 0.1 * torch.randn(count, 2, 2)
        self.start = nn.Parameter(start.clamp(0.05, 0.95).logit())
        self.offsets = _head(4 * count)

    def draw(self, view: StrokeView) -> Strokes:
        offsets = self.offsets(self._backbone.cached(view.image))
        lines = (self.start + offsets.unflatten(1, self.start.shape)).sigmoid()
        return Strokes(points=lines[:, view.strokes * (view.round - 1) : view.strokes * view.round])


class Matcher(ScoringPicker):
    """A picker that embeds sketches and pictures with separate heads, and compares by cosine."""

    settable = (*ScoringPicker.settable, "backbone")

    def __init__(self, backbone: str, confidence: float) -> None:
        super().__init__(confidence)
        self._backbone = Backbone.shared(backbone, "picker.backbone")
        self.sketches, self.pictures = _head(_EMBEDDING), _head(_EMBEDDING)

    def scores(self, view: PickerView) -> Tensor:
        sketches = self.sketches(self._backbone(view.canvas))
        pictures = self.pictures(self._backbone.cached(view.pictures))
        return _LOGIT_SCALE * candidate_cosines(sketches, pictures, view.candidates)
