"""Requests for more ink: making one, sending it, and turning it into a map for the sender."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from .fouls import check_shape, refuse, refuse_excess
from .ink import from_levels
from .messages import Request
from .transcript import LEVELS


class BoxRules(Protocol):
    """The ablations that a game's rules may apply to boxes."""

    @property
    def jitter(self) -> int:
        """The most pixels by which each side of a box arrives moved."""

    @property
    def equal_weights(self) -> bool:
        """Whether every box arrives with weight 1."""


def top_boxes(xyxy: Tensor, score: Tensor, count: Tensor) -> Request:
    """Return a request for the count[B] boxes of xyxy[B,R,4] with the highest positive scores."""
    order = score.argsort(dim=1, descending=True, stable=True)[:, : int(count.max())]
    within_count = torch.arange(order.shape[1], device=order.device) < count[:, None]
    return Request(
        xyxy=xyxy.take_along_dim(order[..., None], dim=1),
        weight=score.gather(1, order).clamp_min(0) * within_count,
    )


def request_map(request: Request, height: int, width: int) -> Tensor:
    """Return a request as a map [B,1,H,W]: the sum of each box's weight, spread over its area.

    This is the paper's Eq. 7c and 7d. A sender can give it to its network as one more channel.
    """
    left, top, right, bottom = request.xyxy[..., None].unbind(-2)
    xs, ys = (torch.arange(size, device=left.device) for size in (width, height))
    columns = ((xs >= left) & (xs < right)).float()
    rows = ((ys >= top) & (ys < bottom)).float()
    density = request.weight / (columns.sum(-1) * rows.sum(-1)).clamp_min(1)
    return ((rows * density[..., None]).transpose(1, 2) @ columns)[:, None]


def send_boxes(
    request: Request, height: int, width: int, max_boxes: Tensor
) -> tuple[Request, Tensor]:
    """Check a request, and return it quantised with its number of boxes [B].

    Corners are rounded outwards to whole pixels. Weights are scaled so that an episode's heaviest
    is 1, and then rounded to 8 bits. The result's `stop` is always filled in.
    """
    size, device = len(max_boxes), max_boxes.device
    check_shape("box weights", request.weight, size, "K")
    check_shape("boxes", request.xyxy, size, request.weight.shape[1], 4)
    stop = torch.zeros(size) if request.stop is None else request.stop
    check_shape("stop", stop, size)
    refuse(~stop.isfinite(), "returned a NaN stop")
    stop = stop.to(device, torch.bool)

    weight = request.weight.detach().to(device, torch.float32)
    refuse(~weight.isfinite(), "returned a NaN or infinite box weight")
    refuse(weight < 0, "returned a negative box weight")
    if weight.numel():
        heaviest = weight.amax(1, keepdim=True)
        weight = weight / torch.where(heaviest > 0, heaviest, 1)
    weight = from_levels((weight * LEVELS).round()) * ~stop[:, None]
    used = weight > 0

    xyxy = request.xyxy.detach().to(device, torch.float32).masked_fill(~used[..., None], 0)
    refuse(~xyxy.isfinite(), "returned a NaN or infinite box corner")
    low, high = xyxy[..., :2], xyxy[..., 2:]
    refuse(used & (high <= low).any(-1), "returned a box with no area")
    outside = (low < 0) | (high > xyxy.new_tensor([width, height]))
    refuse(outside, f"returned a box that leaves the {width} x {height} image")
    refuse_excess(used.sum(1), max_boxes, "boxes")
    corners = torch.cat([low.floor(), high.ceil()], -1).long()
    return Request(xyxy=corners, weight=weight, stop=stop), used.sum(1)


def deliver_boxes(
    request: Request, rules: Sequence[BoxRules], secrets: Sequence[int], height: int, width: int
) -> Request:
    """Return a sent request as it arrives under each episode's `jitter` and `equal_weights`.

    An episode's secret seeds its jitter. No box is lost or left empty.
    """
    xyxy, weight = request.xyxy.clone(), request.weight.clone()
    size = xyxy.new_tensor([width, height])
    for row, (episode_rules, secret) in enumerate(zip(rules, secrets, strict=True)):
        used = weight[row] > 0
        if episode_rules.equal_weights:
            weight[row] = used
        if jitter := episode_rules.jitter:
            shape = int(used.sum()), 4
            noise = np.random.default_rng(secret).integers(-jitter, jitter + 1, shape)
            moved = xyxy[row, used] + xyxy.new_tensor(noise)
            low = moved[:, :2].clamp_min(0).minimum(size - 1)
            xyxy[row, used] = torch.cat([low, moved[:, 2:].maximum(low + 1).minimum(size)], 1)
    return replace(request, xyxy=xyxy, weight=weight)
