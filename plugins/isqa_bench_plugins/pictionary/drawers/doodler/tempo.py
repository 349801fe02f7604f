"""How long people take over a stroke, and over the pause before it."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from isqa_bench.pictionary import Stroke

from .points import Line, simplified

_SOONEST, _LATEST = 0.02, 15.0  # seconds, beyond which a recorded time is a slip or a break


class Tempo(nn.Module):
    """Log-normal times, from a line's length and corners and from how far the pen has moved.

    Each drawing has its own haste, as each person has.
    """

    weights: Tensor
    spreads: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(2, 4, dtype=torch.float64))  # a line, a pause
        self.register_buffer("spreads", torch.zeros(3, dtype=torch.float64))  # those, and haste

    def fit(self, drawings: Sequence[Sequence[Stroke]]) -> None:
        """By least squares, to drawings that have times."""
        features = np.concatenate([_features([simplified(e.points) for e in d]) for d in drawings])
        strokes = [each for drawing in drawings for each in drawing]
        seconds = np.array([[np.asarray(each.times)[-1], each.pause] for each in strokes])
        owners = np.repeat(np.arange(len(drawings)), [*map(len, drawings)])
        known = (seconds > _SOONEST) & (seconds < _LATEST)
        errors = np.zeros(seconds.shape)
        for kind, rows in enumerate(known.T):
            weights = np.linalg.lstsq(features[rows], np.log(seconds[rows, kind]), rcond=None)[0]
            errors[rows, kind] = np.log(seconds[rows, kind]) - features[rows] @ weights
            self.weights[kind] = torch.as_tensor(weights)
        # What two times of one drawing have in common is its haste.
        sums, squares, counts = (np.bincount(owners, e.sum(1)) for e in (errors, errors**2, known))
        shared = max(0, (sums**2 - squares).sum() / max(1, (counts * (counts - 1)).sum()))
        own = (errors**2).sum(0) / known.sum(0).clip(1) - shared
        self.spreads[:] = torch.tensor([*own, shared]).clamp(min=0).sqrt()

    def haste(self, rng: np.random.Generator) -> float:
        return rng.normal(0, float(self.spreads[2]))

    def strokes(
        self, lines: Sequence[Line], haste: float, rng: np.random.Generator
    ) -> list[Stroke]:
        noise = rng.normal(0, self.spreads[:2].cpu().numpy(), (len(lines), 2))
        logs = _features(lines) @ self.weights.cpu().numpy().T + noise + haste
        timed = []
        for line, (seconds, pause) in zip(lines, np.exp(logs).clip(0, _LATEST), strict=True):
            along = np.concatenate([[0], _steps(line).cumsum()])
            timed.append(Stroke(line, seconds * along / max(along[-1], 1), pause))
        return timed


def _steps(line: Line) -> NDArray[np.float64]:
    return np.hypot(*np.diff(line, axis=0).T)


def _features(lines: Sequence[Line]) -> NDArray[np.float64]:
    pens = [lines[0][0], *(each[-1] for each in lines[:-1])]
    sizes = [
        [_steps(line).sum(), len(line), np.hypot(*(line[0] - pen))]
        for line, pen in zip(lines, pens, strict=True)
    ]
    return np.column_stack([np.ones(len(lines)), np.log1p(sizes)])
