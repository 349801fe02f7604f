"""The requests that scout chooses between, each laid over its map of where the answer lies."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench import Regions, Request
from isqa_bench_plugins.isqa.datasets.scenes.world import SIZE

from ..pointer import area

CELL = 8  # the side of a cell of the map, in pixels
FACTS = 2  # numbers that describe a plan to the chooser

# Each plan's kind of box, their number, and its nudge. A nudge asks for the whole canvas, and for
# the boxes that much more, so that they get more of the ink and not all of it.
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
_MOST = 5  # boxes in a plan
_OBJECT = ((32, 32),)
_BAND = ((72, 72), (40, 128), (128, 40), (56, 96), (96, 56))


def lay_plans(heat: Tensor, regions: Regions, max_boxes: Tensor) -> tuple[Request, Tensor]:
    """Boxes [B,plans,K,4] with weights [B,plans,K], and facts [B,FACTS * plans] about them."""
    heat = functional.interpolate(heat[:, None], SIZE, mode="bilinear")[:, 0]
    seen = regions.xyxy.round().long().clamp(0, SIZE) * regions.valid[..., None]
    squares, bands, whole = (
        _windows(shapes).to(seen).expand(len(heat), -1, -1)
        for shapes in (_OBJECT, _BAND, ((SIZE, SIZE),))
    )
    best = {
        "object": _hottest(heat, torch.cat([seen, squares], 1), _MOST - 1),
        "band": _hottest(heat, bands, 1),
    }
    corners, weights, means, shares = [], [], [], []
    for kind, count, nudge in PLANS.values():
        boxes = best[kind][:, :count]
        mass = _mass(heat, boxes).sum(1)
        means.append(mass / area(boxes).sum(1).clamp_min(1))
        shares.append(mass / heat.sum((1, 2)).clamp_min(1e-6))
        weight = area(boxes).float()  # the sender divides by area, so the boxes count equally
        if nudge:
            boxes, weight = (
                torch.cat([whole, boxes], 1),
                torch.cat([area(whole), nudge * weight], 1),
            )
        unused = _MOST - boxes.shape[1]
        corners.append(functional.pad(boxes, (0, 0, 0, unused)))
        weights.append(functional.pad(weight, (0, unused)))
    affordable = torch.arange(_MOST, device=heat.device) < max_boxes[:, None, None]
    plans = Request(xyxy=torch.stack(corners, 1), weight=torch.stack(weights, 1) * affordable)
    return plans, 4 * torch.stack([*means, *shares], 1) - 1


@cache
def _windows(shapes: tuple[tuple[int, int], ...]) -> Tensor:
    return torch.tensor(
        [
            (left, top, left + width, top + height)
            for width, height in shapes
            for top in range(0, SIZE - height + 1, 4)
            for left in range(0, SIZE - width + 1, 4)
        ]
    )


def _mass(heat: Tensor, xyxy: Tensor) -> Tensor:
    """The sum [B,N] of heat[B,H,W] in each box."""
    table = functional.pad(heat.cumsum(1).cumsum(2), (1, 0, 1, 0))
    left, top, right, bottom = xyxy.unbind(-1)
    rows = torch.arange(len(heat), device=heat.device)[:, None]
    inner = table[rows, bottom, right] + table[rows, top, left]
    return inner - table[rows, top, right] - table[rows, bottom, left]


def _hottest(heat: Tensor, candidates: Tensor, count: int) -> Tensor:
    """The `count` best boxes, one after another. They hardly overlap, where weights would add."""
    # A small box pays for some empty area, or the middle of an object would beat the whole.
    price = area(candidates) + 300
    pixels = torch.arange(SIZE, device=heat.device)
    chosen = []
    for _ in range(count):
        worth = (_mass(heat, candidates) / price).masked_fill(area(candidates) == 0, -torch.inf)
        box = candidates.take_along_dim(worth.argmax(1)[:, None, None], 1)
        across, down = ((pixels >= box[:, 0, :2, None]) & (pixels < box[:, 0, 2:, None])).unbind(1)
        heat = heat.masked_fill(down[:, :, None] & across[:, None, :], -0.5)
        chosen.append(box)
    return torch.cat(chosen, 1)
