"""The requests that scout chooses between, each laid over its map of where the answer lies."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench import Regions, Request

from ..feedback.pointer import area
from ..scenes.world import SIZE

CELL = 8  # the side of a cell of the map, in pixels
FACTS = 2  # numbers that describe a plan to the chooser
PLANS = ("nothing", "1 object", "2 objects", "3 objects", "5 objects", "patch", "band", "nudge")

_OBJECT = ((32, 32),)
_PATCH = ((48, 48), (32, 72), (72, 32))
_BAND = ((72, 72), (40, 128), (128, 40), (56, 96), (96, 56))
_NUDGE = 0.1  # how much more the objects weigh than the whole canvas, in that plan


def lay_plans(heat: Tensor, regions: Regions, max_boxes: Tensor) -> tuple[Request, Tensor]:
    """Boxes [B,plans,K,4] with weights [B,plans,K], and facts [B,FACTS * plans] about them."""
    heat = functional.interpolate(heat[:, None], SIZE, mode="bilinear")[:, 0]
    seen = regions.xyxy.round().long().clamp(0, SIZE) * regions.valid[..., None]
    objects = _hottest(
        heat, torch.cat([seen, _windows(_OBJECT).to(seen).expand(len(heat), -1, -1)], 1), 5
    )
    patch, band = (
        _hottest(heat, _windows(shapes).to(seen).expand(len(heat), -1, -1), 1)
        for shapes in (_PATCH, _BAND)
    )
    whole = seen.new_tensor([0, 0, SIZE, SIZE]).expand(len(heat), 1, 4)
    nudge = torch.cat([whole, objects[:, :3]], 1)
    lists = [objects[:, :0], *(objects[:, :n] for n in (1, 2, 3, 5)), patch, band, nudge]
    xyxy = torch.stack([functional.pad(each, (0, 0, 0, 5 - each.shape[1])) for each in lists], 1)
    # The sender divides weights by area, so this asks for all of a plan's boxes equally.
    weight = area(xyxy) * (torch.arange(5, device=heat.device) < max_boxes[:, None, None]).float()
    weight[:, -1, 1:] *= _NUDGE
    mass = (_mass(heat, xyxy.flatten(1, 2)).view_as(weight) * (weight > 0)).sum(-1)
    mean = mass / (area(xyxy) * (weight > 0)).sum(-1).clamp_min(1)
    share = mass / heat.sum((1, 2)).clamp_min(1e-6)[:, None]
    return Request(xyxy=xyxy, weight=weight), torch.cat([4 * mean - 1, 4 * share - 1], 1)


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
