"""The paper's pixel selection (Eq. 4d), and the sender that needs nothing else."""

from abc import ABC, abstractmethod
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from .boxes import request_map
from .ink import INK_LEVELS
from .messages import Drawing, Request
from .views import SenderView

_FAINT = 0.1  # fainter ink gains nothing from lying in a box, which would else fill up with haze
_IN_BOX = 100.0  # lifts the pixels in boxes above all others
_NEVER = -1e4
# The soft mask's width, in logits. At 1, senders learn to heap their ink on a few objects.
_SOFTNESS = 0.25


def select_pixels(
    ink: Tensor,
    allowance: Tensor,
    sent: Tensor | None = None,
    requests: Request | None = None,
    *,
    scatter_ties: bool = True,
) -> Tensor:
    """Keep the best `allowance[B]` pixels of ink[B,1,H,W] that were not yet sent.

    Pixels in requested boxes go first, by ink times the box map of Eq. 7d. What does not fit there
    goes to the darkest pixels elsewhere, and white is never chosen. Pixels that tie are thinned
    evenly over the canvas, or without `scatter_ties` taken in reading order. Gradients pass through
    the choice.
    """
    flat = ink.flatten(1)
    wanted = None
    if requests is not None and requests.weight.numel():
        wanted = request_map(requests, ink.shape[-2], ink.shape[-1]).flatten(1)
    allowed = flat.detach() * INK_LEVELS > 0.5  # or it arrives white
    if sent is not None:
        allowed &= sent.flatten(1) <= 0
    priority = (_logits if flat.requires_grad else _ranks)(flat, wanted).where(allowed, _NEVER)

    count = allowance.clamp(0, flat.shape[1])[:, None]
    best = _largest(priority.detach(), max(int(count.max()), 1))
    threshold = best.gather(1, (count - 1).clamp_min(0))
    chosen = (priority >= threshold) & allowed
    if (chosen.count_nonzero(1) > count[:, 0]).any():
        tied, room = priority == threshold, count - (best > threshold).sum(1, keepdim=True)
        if scatter_ties:
            order, places = (each.to(flat.device) for each in _scattered(*ink.shape[-2:]))
            chosen &= ~tied | (tied[:, order].cumsum(1) <= room)[:, places]
        else:
            chosen &= ~tied | (tied.cumsum(1) <= room)
    if not flat.requires_grad:
        return flat.where(chosen, 0).view_as(ink)
    soft = _surrogate((priority - threshold).to(flat.dtype) / _SOFTNESS) * allowed
    return (flat * (chosen + soft)).view_as(ink)


@lru_cache(maxsize=8)
def _scattered(height: int, width: int) -> tuple[Tensor, Tensor]:
    """Return an order of the pixels in which any first part is spread evenly, and its inverse.

    It is the R2 low-discrepancy sequence, in whole numbers, so it is the same on every machine.
    """
    rows, columns = np.indices((height, width), np.int64)
    order = np.argsort((columns * 3242174889 + rows * 2447445413).ravel() % 2**32, kind="stable")
    return torch.from_numpy(order), torch.from_numpy(np.argsort(order))


def _largest(rows: Tensor, count: int) -> Tensor:
    """Each row's, in descending order. On a CPU, NumPy sorts them faster than `topk` picks."""
    if not rows.is_cpu or rows.dtype == torch.bfloat16:
        return rows.topk(count, dim=1).values
    return torch.from_numpy(np.sort(rows.numpy())[:, -count:]).flip(1)


def _logits(flat: Tensor, wanted: Tensor | None) -> Tensor:
    """In double precision, so that neither the logit nor the lift merges distinct inks."""
    exact = flat.double().clamp(1e-9, 1 - 1e-9)
    if wanted is None:
        return exact.logit()
    lifted = _IN_BOX + (exact * wanted.double().clamp_min(1e-12)).log()
    return torch.where((wanted > 0) & (flat >= _FAINT), lifted, exact.logit())


def _ranks(flat: Tensor, wanted: Tensor | None) -> Tensor:
    """The order of `_logits`, in fewer passes. A product of two singles is exact as a double."""
    if wanted is None:
        return flat.clamp_max(1)
    lift = (wanted * 2.0**60).where(flat >= _FAINT, 0).clamp_min_(1)
    return lift.double().mul_(flat.clamp_max(1))


def _surrogate(margin: Tensor) -> Tensor:
    """Zero, with the gradient of a soft mask whose threshold moves to keep the count.

    Ink added here is then taken elsewhere. With a fixed threshold, training darkens every pixel at
    once and the sender collapses.
    """
    soft = margin.detach().sigmoid()
    slope = soft * (1 - soft)
    change = margin - margin.detach()
    shift = (slope * change).sum(1, keepdim=True) / slope.sum(1, keepdim=True).clamp_min(1e-6)
    return slope * (change - shift)


class DenseSender(ABC):
    """A sender that makes a whole drawing, and leaves the budget and the boxes to selection."""

    @abstractmethod
    def prepare(self, image: Tensor, level: Tensor) -> Tensor:
        """Ink [B,1,H,W] for image[B,3,H,W] at budget level[B], depending on nothing else."""

    def draw(self, view: SenderView) -> Drawing:
        ink = self.prepare(view.image, view.level) if view.prepared is None else view.prepared
        return Drawing(ink=select_pixels(ink, view.allowance, view.sent, view.requests))
