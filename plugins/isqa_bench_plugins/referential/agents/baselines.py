"""Senders of strokes that have no network."""

from functools import cache, partial

from torch import Tensor

from isqa_bench.kit import line_drawing
from isqa_bench.referential import Strokes, StrokeView
from isqa_bench_plugins.common.cache import Remembered
from isqa_bench_plugins.common.tensors import seeded_uniform

from .fitting import fit_strokes


class FittedLines:
    """Each round it draws the next best strokes, and stops when the drawing needs no more."""

    points = 2

    def __init__(self) -> None:
        self._fitter = cache(lambda count: Remembered(partial(self._fit, count), 32))

    def draw(self, view: StrokeView) -> Strokes:
        fitted = self._fitter(view.strokes * view.rounds)(view.image)
        points = fitted.split(view.strokes, 1)[view.round - 1]
        return Strokes(points=points.nan_to_num(), used=~points[:, :, 0, 0].isnan())

    def _fit(self, count: int, image: Tensor) -> Tensor:
        return fit_strokes(line_drawing(image), count, self.points)


class FittedCurves(FittedLines):
    points = 4


class RandomLines:
    def draw(self, view: StrokeView) -> Strokes:
        return Strokes(points=seeded_uniform(view.seed, (view.strokes, 2, 2)))
