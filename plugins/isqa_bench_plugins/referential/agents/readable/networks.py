"""A pair whose drawings stay readable: the sender may only nudge curves fitted to the edges."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench.kit import draw_strokes, line_drawing
from isqa_bench.referential import PickerView, Strokes, StrokeView

from ..baselines import FittedCurves
from ..waiting import ScoringPicker, cosines

_REACH = 0.04  # of a nudge, as a share of the canvas
_PROBES, _CHANNELS, _HIDDEN = 8, 24, 128  # places along a stroke, and what is read at each
_SHARPNESS = 12


def _convolutions(*widths: int) -> list[nn.Module]:
    """Each halves the size."""
    return [
        layer
        for inputs, outputs in pairwise(widths)
        for layer in (nn.Conv2d(inputs, outputs, 4, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU())
    ]


def _outline(image: Tensor) -> Tensor:
    """The line drawing, without its faint lines."""
    return ((line_drawing(image) - 0.2) / 0.5).clamp(0, 1)


def _blurred(ink: Tensor) -> Tensor:
    for _ in range(2):
        ink = functional.avg_pool2d(ink, 3, 1, 1)
    return ink


class Tracer(nn.Module):
    """`fidelity` weighs a loss that holds each round's canvas to the picture's line drawing."""

    def __init__(self, fidelity: float) -> None:
        super().__init__()
        self._fitted, self._fidelity = FittedCurves(), fidelity
        self.features = nn.Sequential(*_convolutions(2, 16), nn.Conv2d(16, _CHANNELS, 3, 2, 1))
        last = nn.Linear(_HIDDEN, 8)
        for each in last.parameters():
            nn.init.zeros_(each)
        self.nudges = nn.Sequential(nn.Linear(_PROBES * _CHANNELS + 8, _HIDDEN), nn.GELU(), last)
        t = torch.linspace(0, 1, _PROBES)[:, None]
        shares = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]
        self._basis = torch.cat(shares, 1)

    def draw(self, view: StrokeView) -> Strokes:
        start = self._fitted.draw(view)
        maps = self.features(torch.cat([_outline(view.image), _canvas(view, start).detach()], 1))
        places = 2 * self._basis.to(maps) @ start.points - 1
        read = functional.grid_sample(maps, places, align_corners=False).permute(0, 2, 3, 1)
        shape = 4 * (start.points - start.points.mean(2, keepdim=True))
        nudges = self.nudges(torch.cat([read.flatten(2), shape.flatten(2)], 2)).tanh()
        points = start.points + _REACH * nudges.view_as(start.points)
        return Strokes(points=points.clamp(0, 1), used=start.used)

    def extra_losses(self, view: StrokeView, move: Strokes) -> dict[str, Tensor]:
        error = _blurred(_canvas(view, move) - _outline(view.image)).square().mean()
        return {"fidelity": self._fidelity * error}


def _canvas(view: StrokeView, move: Strokes) -> Tensor:
    height, width = view.image.shape[2:]
    return torch.maximum(view.sent.detach(), draw_strokes(move.points, (height, width), move.used))


class Comparer(ScoringPicker):
    """One small network reads both the sketch and each candidate's line drawing."""

    def __init__(self, confidence: float) -> None:
        super().__init__(confidence)
        self.network = nn.Sequential(
            nn.AdaptiveAvgPool2d(64),
            *_convolutions(1, 16, 32, 48, 64),
            nn.Flatten(),
            nn.Linear(1024, 96),
        )

    def scores(self, view: PickerView) -> Tensor:
        both = self.network(torch.cat([1 - view.canvas, _outline(view.pictures)]))
        sketches, pictures = both.split([len(view.canvas), len(view.pictures)])
        return _SHARPNESS * cosines(sketches, pictures, view.candidates)
