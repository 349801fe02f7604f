"""The senders `fitted-lines` and `fitted-curves`, which have no network."""

from functools import cache, partial

from torch import Tensor

from isqa_bench import SenderView, Strokes
from isqa_bench.kit import line_drawing, select_strokes

from ..cache import TensorCache
from .fitting import fit_strokes

_CANDIDATES = 256  # the most strokes that are fitted, where the rules give no number
_PEN_WIDTH = 0.056  # of the pixels that a stroke inks, as a share of the canvas's width


class FittedLines:
    """Draws the next best-fitting strokes in each round, until the picture needs no more."""

    points = 2  # control points of a stroke

    def __init__(self) -> None:
        # One cached fitter for each total number of strokes, so that all rounds share one fit.
        self._fitter = cache(lambda count: TensorCache(partial(self._fit, count), 32))

    def draw(self, view: SenderView) -> Strokes:
        if view.bits is None and view.strokes is not None:
            fitted = self._fitter(view.strokes * view.rounds)(view.image)
            return _as_strokes(fitted.split(view.strokes, 1)[view.round - 1])
        fitted = self._fitter(_CANDIDATES)(view.image)
        if view.bits is None:  # a stroke that cannot fit by itself would block all that follow it
            too_long = _pixels_inked(fitted, view.image.shape[3]) > view.allowance[:, None]
            fitted = fitted.masked_fill(too_long[..., None, None], float("nan"))
        return select_strokes(_as_strokes(fitted), view)

    def _fit(self, count: int, image: Tensor) -> Tensor:
        return fit_strokes(line_drawing(image), count, self.points)


class FittedCurves(FittedLines):
    """Draws like `FittedLines`, but with cubic Bézier curves."""

    points = 4


def _as_strokes(points: Tensor) -> Strokes:
    return Strokes(points=points.nan_to_num(), used=~points[:, :, 0, 0].isnan())


def _pixels_inked(points: Tensor, width: int) -> Tensor:
    """Return about the most pixels [B,S] that each stroke inks, from its control polygon."""
    length = points.diff(dim=2).norm(dim=3).sum(2)
    return (length + _PEN_WIDTH) * _PEN_WIDTH * width**2
