"""Strokes, which are lines or Bézier curves: sending them, drawing them, and their SVG.

The rasteriser here is differentiable. `svg.rasterize` is the exact one for polylines and SVG files.
"""

import math
from collections.abc import Iterable
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from isqa_bench_registry.errors import InputError

from .fouls import Foul, check_shape, refuse
from .ink import from_levels, straight_through
from .messages import Strokes
from .transcript import LEVELS

ArrayT = TypeVar("ArrayT", Tensor, NDArray[np.float64])

# Ink is exp(-d^2 / _SPREAD) at the distance d from a stroke, where the canvas's width is 1.
_SPREAD = 5e-4 / 4
_REACH = 3 * math.sqrt(_SPREAD)  # Beyond this distance, ink is a thirtieth of one of 255 levels.
_SEGMENTS = 8  # A curve is drawn as this many straight segments.
_DARKEST = 1 - 1e-6


def quantise_strokes(move: Strokes, like: Tensor) -> tuple[Tensor, Tensor]:
    """Check a move, and return its points[B,S,P,2] at 8 bits with the mask used[B,S].

    Gradients pass straight through the rounding.
    """
    check_shape("points", move.points, len(like), "S", "P", 2)
    if (point_count := move.points.shape[2]) not in (2, 3, 4):
        raise Foul(f"gave strokes of {point_count} points: a line has 2, and a curve 3 or 4")
    used = torch.ones(move.points.shape[:2]) if move.used is None else move.used
    check_shape("`used`", used, *move.points.shape[:2])
    refuse(~used.isfinite(), "returned a NaN in `used`")
    used = used.to(like.device, torch.bool)
    points = move.points.to(like).masked_fill(~used[..., None, None], 0)
    refuse(~points.isfinite(), "returned a NaN or infinite point")
    levels = (points.detach() * LEVELS).round()
    refuse((levels < 0) | (levels > LEVELS), "returned a point off the canvas, which is 0 to 1")
    return straight_through(from_levels(levels), points), used


def stroke_ink(points: Tensor, used: Tensor, like: Tensor) -> Tensor:
    """Return the ink of some strokes at 8 bits, in the shape of `like`, with its gradient."""
    ink = draw_strokes(points, (like.shape[2], like.shape[3]), used)
    return straight_through(from_levels((ink.detach() * LEVELS).round()), ink)


def new_pixels(points: Tensor, used: Tensor, size: tuple[int, int]) -> Tensor:
    """Return how many pixels [B,S] each stroke inks that no earlier stroke does.

    Faint edges that add up to visible ink are missed, so the total can be slightly too low.
    """
    (count, strokes), pixel_count = used.shape, size[0] * size[1]
    stroke, pixel, ink = _inked_pixels(points, size, used)
    visible = ink * LEVELS > 0.5
    first = stroke.new_full([count * pixel_count], count * strokes)
    first.scatter_reduce_(0, pixel[visible], stroke[visible], "amin")
    return first.bincount(minlength=count * strokes + 1)[:-1].view(count, strokes)


def draw_strokes(points: Tensor, size: tuple[int, int], used: Tensor | None = None) -> Tensor:
    """Return the ink [B,1,H,W] of points[B,S,P,2] on a canvas of size (height, width).

    A stroke of P = 2 points is a line, and one of 3 or 4 a quadratic or cubic Bézier curve. A point
    is (x, y), from (0, 0) at the top left corner to (1, 1). Only the strokes where used[B,S] is
    true are drawn. Strokes join by soft-or, and gradients reach the points.

    As in Mihai and Hare (2021), ink falls off as exp(-d² / 0.0005) at the distance d from a stroke,
    on a canvas that runs from -1 to 1.
    """
    _check_points(points, 4, "[B,S,P,2]")
    _, pixels, ink = _inked_pixels(points, size, used)
    log_white = _scatter_sum((-_DARKEST * ink).log1p(), pixels, len(points) * size[0] * size[1])
    return -log_white.expm1().view(len(points), 1, *size)


def _inked_pixels(
    points: Tensor, size: tuple[int, int], used: Tensor | None
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the stroke, the pixel and the ink of each mark, with indices into the whole batch."""
    strokes, (height, width) = points.shape[1], size
    with torch.autocast(points.device.type, enabled=False):
        precise = points.to(torch.promote_types(points.dtype, torch.float32))
        vertices = _polylines(precise) * precise.new_tensor([width, height]) - 0.5
    per_stroke = vertices.shape[2] - 1
    segments = torch.cat([vertices[:, :, :-1], vertices[:, :, 1:]], -1).view(-1, 4)
    drawn = torch.arange(len(segments), device=segments.device)
    if used is not None:
        drawn = drawn[used.flatten().repeat_interleave(per_stroke)]
    segment, x, y = _pixels_in_reach(segments.detach(), drawn, size)
    if per_stroke > 1:
        nearest = _is_nearest(segments.detach(), segment, x, y, per_stroke)
        segment, x, y = segment[nearest], x[nearest], y[nearest]
    squared = _squared_distance(segments.index_select(0, segment), x, y)
    stroke = segment // per_stroke
    pixels = (stroke // max(strokes, 1) * height + y) * width + x
    return stroke, pixels, torch.exp(squared / -(_SPREAD * width**2))


def strokes_svg(strokes: Iterable[Tensor], size: tuple[int, int] = (128, 128)) -> str:
    """Return one sketch as an SVG document, with a path for each stroke's points[P,2]."""
    (height, width), paths = size, []
    for points in strokes:
        _check_points(points, 2, "[P,2]")
        first, *others = (f"{x * width:.2f} {y * height:.2f}" for x, y in points.tolist())
        paths.append(f'<path d="M{first}{"LQC"[len(others) - 1]}{" ".join(others)}"/>\n')
    pen_width = math.sqrt(math.pi * _SPREAD) * width  # as much ink as the Gaussian has
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" fill="none" stroke="black" stroke-width="{pen_width:.2f}" '
        f'stroke-linecap="round">\n{"".join(paths)}</svg>\n'
    )


def bezier_basis(t: ArrayT, degree: int) -> list[ArrayT]:
    """Return the weight of each of a Bézier curve's `degree + 1` control points at `t`."""
    return [math.comb(degree, k) * t**k * (1 - t) ** (degree - k) for k in range(degree + 1)]


def _check_points(points: Tensor, dims: int, shape: str) -> None:
    if points.dim() != dims or points.shape[-1] != 2 or points.shape[-2] not in (2, 3, 4):
        raise InputError(f"strokes are points {shape} with P from 2 to 4, not {[*points.shape]}.")
    if not points.isfinite().all():
        raise InputError("a stroke has a point that is NaN or infinite.")


def _polylines(points: Tensor) -> Tensor:
    """Return the vertices of the straight segments that stand for each stroke."""
    if (degree := points.shape[2] - 1) == 1:
        return points
    t = torch.linspace(0, 1, _SEGMENTS + 1).to(points)[:, None]
    basis = enumerate(bezier_basis(t, degree))
    return torch.stack([weight * points[:, :, k, None] for k, weight in basis]).sum(0)


def _scatter_sum(values: Tensor, indices: Tensor, size: int) -> Tensor:
    """Add up the values at each index in a fixed order, which needs another op on each device."""
    if values.is_cuda:
        return values.new_zeros(size).index_put((indices,), values, accumulate=True)
    return values.new_zeros(size).index_add(0, indices, values)


def _squared_distance(segments: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Return the squared distance of each pixel (x, y) from its segment in segments[...,4]."""
    x0, y0, x1, y1 = segments.unbind(-1)
    dx, dy, x, y = x1 - x0, y1 - y0, x - x0, y - y0
    with torch.no_grad():  # the distance is least here, so moving this point adds no gradient
        along = ((x * dx + y * dy) / (dx**2 + dy**2).clamp_min(1e-12)).clamp_(0, 1)
    return (x - along * dx).square() + (y - along * dy).square()


def _pixels_in_reach(
    segments: Tensor, drawn: Tensor, size: tuple[int, int]
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the segment, column and row of every pixel within reach of a `drawn` segment.

    Each segment is walked along its longer axis u, and only a short window on the other axis v is
    examined at each step.
    """
    reach, ends, device = _REACH * size[1], segments[drawn], segments.device
    steep = (ends[:, 3] - ends[:, 1]).abs() > (ends[:, 2] - ends[:, 0]).abs()
    u0, v0, u1, v1 = torch.where(steep[:, None], ends[:, [1, 0, 3, 2]], ends).unbind(1)
    u_size, v_size = torch.where(steep, *size), torch.where(steep, *size[::-1])
    first = (torch.minimum(u0, u1) - reach).ceil().clamp_min(0).long()
    last = (torch.maximum(u0, u1) + reach).floor().minimum(u_size - 1).long()
    steps = (last - first + 1).clamp_min(0)
    owner = torch.repeat_interleave(steps)  # the segment of each step
    u = torch.arange(len(owner), device=device) + (first - steps.cumsum(0) + steps)[owner]
    middle = v0[owner] + (u - u0[owner]) * ((v1 - v0) / (u1 - u0)).nan_to_num(0)[owner]
    half = reach * math.sqrt(2)
    v = (middle - half).ceil().long()[:, None] + torch.arange(int(2 * half) + 1, device=device)
    squared = _squared_distance(torch.stack([u0, v0, u1, v1], 1)[owner, None], u[:, None], v)
    step, offset = ((squared < reach**2) & (v >= 0) & (v < v_size[owner, None])).nonzero().unbind(1)
    u, v, owner = u[step], v[step, offset], owner[step]
    return drawn[owner], v.where(steep[owner], u), u.where(steep[owner], v)


def _is_nearest(segments: Tensor, segment: Tensor, x: Tensor, y: Tensor, per_stroke: int) -> Tensor:
    """Give each pixel to the nearer of two adjoining segments, or joints would be inked twice."""
    position, last = segment % per_stroke, len(segments) - 1
    before, current, after = (
        _squared_distance(segments.index_select(0, (segment + shift).clamp_(0, last)), x, y)
        for shift in (-1, 0, 1)
    )
    beats_before = (position == 0) | (current < before)
    return beats_before & ((position == per_stroke - 1) | (current <= after))
