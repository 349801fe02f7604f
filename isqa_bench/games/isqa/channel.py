"""Checking requests and readings. Ink goes through the kit's channel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from isqa_bench.channel.ink import INK_LEVELS, Foul, check_shape, from_levels, refuse, refuse_excess
from isqa_bench.channel.messages import Request

from .moves import Reading
from .rules import Rules


def send_boxes(
    request: Request, height: int, width: int, max_boxes: Tensor
) -> tuple[Request, Tensor]:
    """The request with whole-pixel corners and 8-bit weights, and its count of boxes.

    Corners are rounded outwards, and an episode's heaviest box gets weight 1.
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
    weight = from_levels((weight * INK_LEVELS).round()) * ~stop[:, None]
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
    request: Request, rules: Sequence[Rules], secrets: Sequence[int], height: int, width: int
) -> Request:
    """A sent request as it arrives under each game's checks. No box is lost or left empty."""
    xyxy, weight = request.xyxy.clone(), request.weight.clone()
    size = xyxy.new_tensor([width, height])
    for row, (terms, secret) in enumerate(zip(rules, secrets, strict=True)):
        used = weight[row] > 0
        if terms.equal_weights:
            weight[row] = used
        if terms.jitter:
            shape = int(used.sum()), 4
            noise = np.random.default_rng(secret).integers(-terms.jitter, terms.jitter + 1, shape)
            moved = xyxy[row, used] + xyxy.new_tensor(noise)
            low = moved[:, :2].clamp_min(0).minimum(size - 1)
            xyxy[row, used] = torch.cat([low, moved[:, 2:].maximum(low + 1).minimum(size)], 1)
    return replace(request, xyxy=xyxy, weight=weight)


def check_reading(reading: Reading, size: int) -> Reading:
    """The reading with its answers in lists."""
    raw_answers = reading.answers if reading.raw_answers is None else reading.raw_answers
    for answers in (reading.answers, raw_answers):
        if not isinstance(answers, list | tuple) or len(answers) != size:
            raise Foul(f"did not give a list of {size} answers, one for each game")
        for row, answer in enumerate(answers):
            if not isinstance(answer, str):
                raise Foul(f"answered {answer!r}, which is not a string", row)
    scores = {"logits": reading.logits, "attention": reading.attention}
    for what, values in {**scores, **(vars(reading.regions) if reading.regions else {})}.items():
        if values is not None:
            refuse(torch.as_tensor(values).isnan(), f"returned NaN {what}")
    return replace(reading, answers=list(reading.answers), raw_answers=list(raw_answers))
