"""Strokes that are lines or Bézier curves: their differentiable rasteriser, and their SVG."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor

from isqa_bench_registry.errors import InputError

# Ink is exp(-d^2 / _SPREAD) at the distance d from a stroke, where the canvas's width is 1.
_SPREAD = 5e-4 / 4
_REACH = 3 * math.sqrt(_SPREAD)  # beyond it, ink is a thirtieth of one of 255 levels
_PIECES = 8  # straight ones, for each curve
_DARKEST = 1 - 1e-6


def draw_strokes(points: Tensor, size: tuple[int, int], used: Tensor | None = None) -> Tensor:
    """Ink [B,1,H,W] of points[B,S,P,2], on a canvas of size (height, width), with gradients.

    A stroke of P = 2 points is a line, and one of 3 or 4 a quadratic or cubic Bézier curve. A point
    is (x, y), from (0, 0) at the top left corner to (1, 1). Only the strokes where used[B,S] is
    true are drawn. Ink falls off as a Gaussian of the distance, and strokes join by soft-or.
    """
    _check(points, 4, "[B,S,P,2]")
    (count, strokes), (height, width) = points.shape[:2], size
    with torch.autocast(points.device.type, enabled=False):
        precise = points.to(torch.promote_types(points.dtype, torch.float32))
        corners = _flattened(precise) * precise.new_tensor([width, height]) - 0.5
    pieces = corners.shape[2] - 1
    ends = torch.cat([corners[:, :, :-1], corners[:, :, 1:]], -1).view(-1, 4)
    drawn = torch.arange(len(ends), device=ends.device)
    if used is not None:
        drawn = drawn[used.flatten().repeat_interleave(pieces)]
    piece, x, y = _inked(ends.detach(), drawn, size, pieces)
    ink = torch.exp(_squared_distance(ends.index_select(0, piece), x, y) / -(_SPREAD * width**2))
    places = (piece // max(strokes * pieces, 1) * height + y) * width + x
    white = _summed((-_DARKEST * ink).log1p(), places, count * height * width)
    return -white.expm1().view(count, 1, height, width)


def strokes_svg(strokes: Iterable[Tensor], size: tuple[int, int] = (128, 128)) -> str:
    """An SVG document of one sketch, with a path for each stroke's points[P,2]."""
    (height, width), paths = size, []
    for points in strokes:
        _check(points, 2, "[P,2]")
        first, *others = (f"{x * width:.2f} {y * height:.2f}" for x, y in points.tolist())
        paths.append(f'<path d="M{first}{"LQC"[len(others) - 1]}{" ".join(others)}"/>\n')
    pen = math.sqrt(math.pi * _SPREAD) * width  # as much ink as the Gaussian has
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" fill="none" stroke="black" stroke-width="{pen:.2f}" '
        f'stroke-linecap="round">\n{"".join(paths)}</svg>\n'
    )


def _summed(values: Tensor, places: Tensor, size: int) -> Tensor:
    """Add up the values at each place in a fixed order, which takes another op on each device."""
    if values.is_cuda:
        return values.new_zeros(size).index_put((places,), values, accumulate=True)
    return values.new_zeros(size).index_add(0, places, values)


def _check(points: Tensor, dims: int, shape: str) -> None:
    if points.dim() != dims or points.shape[-1] != 2 or points.shape[-2] not in (2, 3, 4):
        raise InputError(f"strokes are points {shape} with P from 2 to 4, not {[*points.shape]}.")
    if not points.isfinite().all():
        raise InputError("a stroke has a point that is NaN or infinite.")


def _flattened(points: Tensor) -> Tensor:
    """The corners of each stroke's straight pieces."""
    if (degree := points.shape[2] - 1) == 1:
        return points
    t = torch.linspace(0, 1, _PIECES + 1).to(points)[:, None]
    shares = (math.comb(degree, k) * t**k * (1 - t) ** (degree - k) for k in range(degree + 1))
    return torch.stack([share * points[:, :, k, None] for k, share in enumerate(shares)]).sum(0)


def _squared_distance(ends: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Of each pixel from its segment in ends[...,4]."""
    left, top, right, bottom = ends.unbind(-1)
    across, down, x, y = right - left, bottom - top, x - left, y - top
    with torch.no_grad():  # the distance is least here, so moving this point adds no gradient
        along = ((x * across + y * down) / (across**2 + down**2).clamp_min(1e-12)).clamp_(0, 1)
    return (x - along * across).square() + (y - along * down).square()


def _inked(
    ends: Tensor, drawn: Tensor, size: tuple[int, int], pieces: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The piece, column and row of every pixel within a piece's reach.

    Each piece is walked along its longer axis, and only a short window across it is looked at.
    """
    reach, own = _REACH * size[1], ends[drawn]
    steep = (own[:, 3] - own[:, 1]).abs() > (own[:, 2] - own[:, 0]).abs()
    u0, v0, u1, v1 = torch.where(steep[:, None], own[:, [1, 0, 3, 2]], own).unbind(1)
    length, breadth = torch.where(steep, *size), torch.where(steep, *size[::-1])
    first = (torch.minimum(u0, u1) - reach).ceil().clamp_min(0).long()
    last = (torch.maximum(u0, u1) + reach).floor().minimum(length - 1).long()
    steps = (last - first + 1).clamp_min(0)
    of = torch.repeat_interleave(steps)
    u = torch.arange(len(of), device=of.device) + (first - steps.cumsum(0) + steps)[of]
    middle = v0[of] + (u - u0[of]) * ((v1 - v0) / (u1 - u0)).nan_to_num(0)[of]
    half = reach * math.sqrt(2)
    v = (middle - half).ceil().long()[:, None] + torch.arange(int(2 * half) + 1, device=of.device)
    turned = torch.stack([u0, v0, u1, v1], 1)[of, None]
    squared = _squared_distance(turned, u[:, None], v)
    step, place = ((squared < reach**2) & (v >= 0) & (v < breadth[of, None])).nonzero().unbind(1)
    u, v, of = u[step], v[step, place], of[step]
    piece, x, y = drawn[of], v.where(steep[of], u), u.where(steep[of], v)
    if pieces == 1:
        return piece, x, y
    nearest = _is_nearest(ends, piece, x, y, pieces)
    return piece[nearest], x[nearest], y[nearest]


def _is_nearest(ends: Tensor, piece: Tensor, x: Tensor, y: Tensor, pieces: int) -> Tensor:
    """A pixel belongs to the nearer of two adjoining pieces, or a curve's joints would be blots."""
    place = piece % pieces
    before, own, after = (
        _squared_distance(ends.index_select(0, (piece + shift).clamp_(0, len(ends) - 1)), x, y)
        for shift in (-1, 0, 1)
    )
    return ((place == 0) | (own < before)) & ((place == pieces - 1) | (own <= after))
