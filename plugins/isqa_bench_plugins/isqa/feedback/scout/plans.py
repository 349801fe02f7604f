"""The candidate requests that scout chooses between, and how they are fitted to its map."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench import Regions, Request
from isqa_bench_plugins.isqa.datasets.scenes.world import SIZE

from ..base import area

_CELL = 8  # the side of a cell of the map, in pixels
PLAN_FEATURES = 2  # the mean relevance in a plan's boxes, and their share of all the relevance

# Each plan's kind of box, its number of boxes, and its nudge. A nudge requests the whole canvas,
# with that much extra weight on the boxes, so that they get more of the ink but not all of it.
PLANS = {
    "nothing": ("object", 0, None),
    "1 object": ("object", 1, None),
    "2 objects": ("object", 2, None),
    "3 objects": ("object", 3, None),
    "a band": ("band", 1, None),
    "a nudge to 2 objects": ("object", 2, 0.13),
    "a nudge to 4 objects": ("object", 4, 0.07),
    "a nudge to a band": ("band", 1, 0.06),
}
_MAX_BOXES = 5  # in a plan
_OBJECT_SHAPES = ((32, 32),)
_BAND_SHAPES = ((72, 72), (40, 128), (128, 40), (56, 96), (96, 56))


def cell_coverage(xyxy: Tensor) -> Tensor:
    """Return the share [B,R,rows,columns] of each cell of the map that each box covers."""
    edges = torch.arange(0, SIZE, _CELL, device=xyxy.device)
    spans = xyxy[..., 2:, None].minimum(edges + _CELL) - xyxy[..., :2, None].maximum(edges)
    across, down = (spans.clamp_min(0) / _CELL).unbind(-2)
    return down[..., :, None] * across[..., None, :]


def fit_plans(relevance: Tensor, regions: Regions, max_boxes: Tensor) -> tuple[Request, Tensor]:
    """Place every plan's boxes where the map relevance[B,rows,columns] is highest.

    Return a request of boxes [B,plans,K,4] and weights [B,plans,K], and the plans' features.
    """
    heat = functional.interpolate(relevance[:, None], SIZE, mode="bilinear")[:, 0]
    detected = regions.xyxy.round().long().clamp(0, SIZE) * regions.valid[..., None]
    squares, bands, whole_canvas = (
        _sliding_windows(shapes).to(detected).expand(len(heat), -1, -1)
        for shapes in (_OBJECT_SHAPES, _BAND_SHAPES, ((SIZE, SIZE),))
    )
    best = {
        "object": _densest_boxes(heat, torch.cat([detected, squares], 1), _MAX_BOXES - 1),
        "band": _densest_boxes(heat, bands, 1),
    }
    corners, weights, means, shares = [], [], [], []
    for kind, count, nudge in PLANS.values():
        boxes = best[kind][:, :count]
        mass = _box_sums(heat, boxes).sum(1)
        means.append(mass / area(boxes).sum(1).clamp_min(1))
        shares.append(mass / heat.sum((1, 2)).clamp_min(1e-6))
        weight = area(boxes).float()  # the sender divides by area, so the boxes count equally
        if nudge:
            boxes = torch.cat([whole_canvas, boxes], 1)
            weight = torch.cat([area(whole_canvas), nudge * weight], 1)
        unused = _MAX_BOXES - boxes.shape[1]
        corners.append(functional.pad(boxes, (0, 0, 0, unused)))
        weights.append(functional.pad(weight, (0, unused)))
    affordable = torch.arange(_MAX_BOXES, device=heat.device) < max_boxes[:, None, None]
    plans = Request(xyxy=torch.stack(corners, 1), weight=torch.stack(weights, 1) * affordable)
    return plans, 4 * torch.stack([*means, *shares], 1) - 1


@cache
def _sliding_windows(shapes: tuple[tuple[int, int], ...]) -> Tensor:
    return torch.tensor(
        [
            (left, top, left + width, top + height)
            for width, height in shapes
            for top in range(0, SIZE - height + 1, 4)
            for left in range(0, SIZE - width + 1, 4)
        ]
    )


def _box_sums(heat: Tensor, xyxy: Tensor) -> Tensor:
    """Return the sum [B,N] of heat[B,H,W] in each box, from a summed-area table."""
    table = functional.pad(heat.cumsum(1).cumsum(2), (1, 0, 1, 0))
    left, top, right, bottom = xyxy.unbind(-1)
    rows = torch.arange(len(heat), device=heat.device)[:, None]
    diagonal = table[rows, bottom, right] + table[rows, top, left]
    return diagonal - table[rows, top, right] - table[rows, bottom, left]


def _densest_boxes(heat: Tensor, candidates: Tensor, count: int) -> Tensor:
    """Greedily pick the `count` hottest boxes. Overlap is penalised, since weights would add."""
    # Every box is charged some extra area, or the middle of an object would beat the whole.
    cost = area(candidates) + 300
    pixels = torch.arange(SIZE, device=heat.device)
    chosen = []
    for _ in range(count):
        value = (_box_sums(heat, candidates) / cost).masked_fill(area(candidates) == 0, -torch.inf)
        box = candidates.take_along_dim(value.argmax(1)[:, None, None], 1)
        across, down = ((pixels >= box[:, 0, :2, None]) & (pixels < box[:, 0, 2:, None])).unbind(1)
        heat = heat.masked_fill(down[:, :, None] & across[:, None, :], -0.5)
        chosen.append(box)
    return torch.cat(chosen, 1)
