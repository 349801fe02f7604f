"""The senders `fitted-lines`, `fitted-curves` and `random-lines`, which have no network."""

from functools import cache, partial

from torch import Tensor

from isqa_bench.kit import line_drawing
from isqa_bench.referential import Strokes, StrokeView
from isqa_bench_plugins.common.cache import TensorCache
from isqa_bench_plugins.common.tensors import seeded_uniform

from .fitting import fit_strokes


class FittedLines:
    """Draws the next best-fitting strokes in each round, until the picture needs no more."""

    points = 2  # control points of a stroke

    def __init__(self) -> None:
        # One cached fitter for each total number of strokes, so that all rounds share one fit.
        self._fitter = cache(lambda count: TensorCache(partial(self._fit, count), 32))

    def draw(self, view: StrokeView) -> Strokes:
        fitted = self._fitter(view.strokes * view.rounds)(view.image)
        points = fitted.split(view.strokes, 1)[view.round - 1]
        return Strokes(points=points.nan_to_num(), used=~points[:, :, 0, 0].isnan())

    def _fit(self, count: int, image: Tensor) -> Tensor:
        return fit_strokes(line_drawing(image), count, self.points)


class FittedCurves(FittedLines):
    """Draws like `FittedLines`, but with cubic Bézier curves."""

    points = 4


class RandomLines:
    """Draws random lines, whatever the picture shows."""

    def draw(self, view: StrokeView) -> Strokes:
        return Strokes(points=seeded_uniform(view.seed, (view.strokes, 2, 2)))
