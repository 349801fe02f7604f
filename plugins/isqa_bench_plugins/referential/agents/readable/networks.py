"""The networks of the readable pair, whose sender may only adjust curves fitted to the edges."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench.kit import bezier_basis, draw_strokes, line_drawing
from isqa_bench.referential import PickerView, Strokes, StrokeView
from isqa_bench_plugins.common.fitted.senders import FittedCurves

from ..pickers import ScoringPicker, candidate_cosines

_MAX_OFFSET = 0.04  # of a control point, as a fraction of the canvas
_PROBES = 8  # points along a stroke at which the feature map is read
_CHANNELS, _HIDDEN = 24, 128
_LOGIT_SCALE = 12


def _convolutions(*widths: int) -> list[nn.Module]:
    """Return convolutional blocks between these widths, each of which halves the resolution."""
    return [
        layer
        for inputs, outputs in pairwise(widths)
        for layer in (nn.Conv2d(inputs, outputs, 4, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU())
    ]


def _outline(image: Tensor) -> Tensor:
    """Return an image's line drawing, without its faint lines."""
    return ((line_drawing(image) - 0.2) / 0.5).clamp(0, 1)


def _blurred(ink: Tensor) -> Tensor:
    for _ in range(2):
        ink = functional.avg_pool2d(ink, 3, 1, 1)
    return ink


class Tracer(nn.Module):
    """A sender that predicts small offsets to the control points of `fitted-curves`.

    `fidelity` weighs a loss that keeps each round's canvas close to the picture's line drawing.
    """

    def __init__(self, fidelity: float) -> None:
        super().__init__()
        self._fitted, self._fidelity = FittedCurves(), fidelity
        self.features = nn.Sequential(*_convolutions(2, 16), nn.Conv2d(16, _CHANNELS, 3, 2, 1))
        last = nn.Linear(_HIDDEN, 8)
        for parameter in last.parameters():  # so that it starts as `fitted-curves`
            nn.init.zeros_(parameter)
        self.nudges = nn.Sequential(nn.Linear(_PROBES * _CHANNELS + 8, _HIDDEN), nn.GELU(), last)
        self._basis = torch.stack(bezier_basis(torch.linspace(0, 1, _PROBES), 3), 1)

    def draw(self, view: StrokeView) -> Strokes:
        fitted = self._fitted.draw(view)
        inputs = torch.cat([_outline(view.image), _ink_after(view, fitted).detach()], 1)
        maps = self.features(inputs)
        probes = 2 * self._basis.to(maps) @ fitted.points - 1
        features = functional.grid_sample(maps, probes, align_corners=False).permute(0, 2, 3, 1)
        shape = 4 * (fitted.points - fitted.points.mean(2, keepdim=True))
        offsets = self.nudges(torch.cat([features.flatten(2), shape.flatten(2)], 2)).tanh()
        points = fitted.points + _MAX_OFFSET * offsets.view_as(fitted.points)
        return Strokes(points=points.clamp(0, 1), used=fitted.used)

    def extra_losses(self, view: StrokeView, move: Strokes) -> dict[str, Tensor]:
        error = _blurred(_ink_after(view, move) - _outline(view.image)).square().mean()
        return {"fidelity": self._fidelity * error}


def _ink_after(view: StrokeView, move: Strokes) -> Tensor:
    """Return the ink that the canvas would hold after a move."""
    height, width = view.image.shape[2:]
    return torch.maximum(view.sent.detach(), draw_strokes(move.points, (height, width), move.used))


class Comparer(ScoringPicker):
    """A picker that embeds the sketch and each candidate's line drawing with one small CNN."""

    def __init__(self, confidence: float) -> None:
        super().__init__(confidence)
        self.network = nn.Sequential(
            nn.AdaptiveAvgPool2d(64),
            *_convolutions(1, 16, 32, 48, 64),
            nn.Flatten(),
            nn.Linear(1024, 96),
        )

    def scores(self, view: PickerView) -> Tensor:
        embeddings = self.network(torch.cat([1 - view.canvas, _outline(view.pictures)]))
        sketches, pictures = embeddings.split([len(view.canvas), len(view.pictures)])
        return _LOGIT_SCALE * candidate_cosines(sketches, pictures, view.candidates)
