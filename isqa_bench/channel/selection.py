"""Fitting a drawing to its budget: the paper's pixel selection (Eq. 4d), and that of strokes."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import lru_cache
from typing import overload

import numpy as np
import torch
from torch import Tensor

from .batches import select_rows
from .boxes import request_map
from .messages import Drawing, Request, Strokes, Svg
from .rules import MAX_STROKES
from .strokes import bezier_basis, new_pixels, quantise_strokes, stroke_ink, strokes_svg
from .transcript import LEVELS
from .views import SenderView

_FAINT = 0.1  # Fainter ink gets no priority in a box, or boxes would fill up with haze.
_IN_BOX = 100.0  # This logit ranks the pixels in boxes above all others.
_NEVER = -1e4  # The priority of a pixel that may not be chosen.
# The soft mask's width, in logits. At 1, senders learn to put all their ink on a few objects.
_SOFTNESS = 0.25
_PROBES = 9  # The points along a stroke at which the boxes and the sent ink are read.
_DRAWN = 0.6  # A stroke counts as sent if every one of those points is darker than this.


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
    box_map = None
    if requests is not None and requests.weight.numel():
        box_map = request_map(requests, ink.shape[-2], ink.shape[-1]).flatten(1)
    allowed = flat.detach() * LEVELS > 0.5  # fainter ink would arrive white
    if sent is not None:
        allowed &= sent.flatten(1) <= 0
    rank = _logit_priority if flat.requires_grad else _fast_priority
    priority = rank(flat, box_map).where(allowed, _NEVER)

    count = allowance.clamp(0, flat.shape[1])[:, None]
    best = _largest(priority.detach(), max(int(count.max()), 1))
    threshold = best.gather(1, (count - 1).clamp_min(0))
    chosen = (priority >= threshold) & allowed
    if (chosen.count_nonzero(1) > count[:, 0]).any():
        tied, room = priority == threshold, count - (best > threshold).sum(1, keepdim=True)
        if scatter_ties:
            order, inverse = (index.to(flat.device) for index in scattered_order(*ink.shape[-2:]))
            chosen &= ~tied | (tied[:, order].cumsum(1) <= room)[:, inverse]
        else:
            chosen &= ~tied | (tied.cumsum(1) <= room)
    if not flat.requires_grad:
        return flat.where(chosen, 0).view_as(ink)
    soft = _surrogate_mask((priority - threshold).to(flat.dtype) / _SOFTNESS) * allowed
    return (flat * (chosen + soft)).view_as(ink)


@overload
def select_strokes(strokes: Strokes, view: SenderView) -> Strokes: ...
@overload
def select_strokes(strokes: Svg, view: SenderView) -> Svg: ...
def select_strokes(strokes: Strokes | Svg, view: SenderView) -> Strokes | Svg:
    """Keep as many of the first strokes as the view allows, in bits, strokes or pixels.

    Strokes that lie mostly in a requested box go first, and those that are already on the canvas
    are left out. Gradients reach the points of the strokes that are kept. An `Svg` comes back as
    one, in which each document that does not fit whole is replaced by one of its kept strokes.
    """
    if isinstance(strokes, Svg):
        rows = enumerate(strokes.contents)
        return Svg([text and _select_in_svg(text, view, row) for row, text in rows], strokes.state)
    points, used = quantise_strokes(strokes, view.sent)
    used, in_boxes = _unsent_and_requested(points.detach(), used, view)
    order = (used * (1 + in_boxes)).argsort(dim=1, descending=True, stable=True)
    points, used = points.take_along_dim(order[..., None, None], 1), used.gather(1, order)
    if view.bits is not None:
        used = used & (used.cumsum(1) * 16 * points.shape[2] <= view.bits[:, None])
    elif view.strokes is not None:
        used = used & (used.cumsum(1) <= view.strokes)
    else:
        used = _within_pixels(points.detach(), used, view)
    longest = int(used.sum(1).max())
    return Strokes(points=points[:, :longest], used=used[:, :longest], state=strokes.state)


def _select_in_svg(document: str | bytes, view: SenderView, row: int) -> str | bytes:
    from .flatten import svg_strokes  # its parser is slow to import

    view = select_rows(replace(view, prepared=None, state=None), [row], len(view.sent))
    size = view.sent.shape[2], view.sent.shape[3]
    points = torch.from_numpy(svg_strokes(document, size)).to(view.sent.device)
    selected = select_strokes(Strokes(points=points[None, :MAX_STROKES]), view)
    kept = selected.points[0, selected.used[0]] if selected.used is not None else points
    return document if len(kept) == len(points) else strokes_svg(kept, size)


def _unsent_and_requested(points: Tensor, used: Tensor, view: SenderView) -> tuple[Tensor, Tensor]:
    """Return which strokes [B,S] are still to be drawn, and which lie mostly in a box."""
    height, width = view.sent.shape[-2:]
    basis = torch.stack(bezier_basis(torch.linspace(0, 1, _PROBES), points.shape[2] - 1), 1)
    x, y = (basis.to(points) @ points).flatten(1, 2).unbind(-1)
    pixels = (y * height).long().clamp(0, height - 1) * width
    pixels += (x * width).long().clamp(0, width - 1)

    def along_strokes(plane: Tensor) -> Tensor:
        return plane.flatten(1).gather(1, pixels).view(*used.shape, _PROBES)

    requested = along_strokes(request_map(view.requests, height, width)) > 0
    is_sent = (along_strokes(view.sent.detach()) > _DRAWN).all(2)
    return used & ~is_sent, 2 * requested.sum(2) > _PROBES


def _within_pixels(points: Tensor, used: Tensor, view: SenderView) -> Tensor:
    """Narrow `used`, whose true entries come first, to the strokes that the allowance pays for."""
    size, allowance = (view.sent.shape[2], view.sent.shape[3]), view.allowance[:, None]
    count = 4  # Most strokes are usually far over the budget, so they are never drawn.
    while True:
        totals = new_pixels(points[:, :count], used[:, :count], size).cumsum(1)
        if not (used[:, count : count + 1] & (totals[:, -1:] <= allowance)).any():
            break
        count *= 2
    kept = torch.zeros_like(used)
    kept[:, :count] = used[:, :count] & (totals <= allowance)
    while True:
        inked = stroke_ink(points, kept, view.sent).count_nonzero((1, 2, 3))
        if not (over := inked[:, None] > allowance).any():
            return kept
        kept &= ~(over & (kept.cumsum(1) == kept.sum(1, keepdim=True)))


@lru_cache(maxsize=8)
def scattered_order(height: int, width: int) -> tuple[Tensor, Tensor]:
    """Return an order of the pixels in which every prefix is spread evenly, and its inverse.

    It is the R2 low-discrepancy sequence, in integers, so it is the same on every machine.
    """
    rows, columns = np.indices((height, width), np.int64)
    order = np.argsort((columns * 3242174889 + rows * 2447445413).ravel() % 2**32, kind="stable")
    return torch.from_numpy(order), torch.from_numpy(np.argsort(order))


def _largest(rows: Tensor, count: int) -> Tensor:
    """Return each row's largest values, descending. On a CPU, NumPy's sort beats `topk`."""
    if not rows.is_cpu or rows.dtype == torch.bfloat16:
        return rows.topk(count, dim=1).values
    return torch.from_numpy(np.sort(rows.numpy())[:, -count:]).flip(1)


def _logit_priority(flat: Tensor, box_map: Tensor | None) -> Tensor:
    """Return differentiable priorities, in double precision so that distinct inks never tie."""
    exact = flat.double().clamp(1e-9, 1 - 1e-9)
    if box_map is None:
        return exact.logit()
    in_box = _IN_BOX + (exact * box_map.double().clamp_min(1e-12)).log()
    return torch.where((box_map > 0) & (flat >= _FAINT), in_box, exact.logit())


def _fast_priority(flat: Tensor, box_map: Tensor | None) -> Tensor:
    """Return priorities in the order of `_logit_priority`, in fewer passes and with no gradient.

    The order is the same because a product of two float32 values is exact as a float64.
    """
    if box_map is None:
        return flat.clamp_max(1)
    boost = (box_map * 2.0**60).where(flat >= _FAINT, 0).clamp_min_(1)
    return boost.double().mul_(flat.clamp_max(1))


def _surrogate_mask(margin: Tensor) -> Tensor:
    """Return zeros with the gradient of a soft mask whose threshold moves to keep the count.

    Ink added at one pixel is then taken from the others. With a fixed threshold, training darkens
    every pixel at once and the sender collapses.
    """
    soft = margin.detach().sigmoid()
    slope = soft * (1 - soft)
    change = margin - margin.detach()
    shift = (slope * change).sum(1, keepdim=True) / slope.sum(1, keepdim=True).clamp_min(1e-6)
    return slope * (change - shift)


class DenseSender(ABC):
    """A base class for a sender that makes a whole drawing, which `select_pixels` then thins."""

    @abstractmethod
    def prepare(self, image: Tensor, level: Tensor) -> Tensor:
        """Return ink [B,1,H,W] that depends only on image[B,3,H,W] and the budget level[B]."""

    def draw(self, view: SenderView) -> Drawing:
        """Send the best unsent pixels of the prepared drawing."""
        ink = self.prepare(view.image, view.level) if view.prepared is None else view.prepared
        return Drawing(ink=select_pixels(ink, view.allowance, view.sent, view.requests))
