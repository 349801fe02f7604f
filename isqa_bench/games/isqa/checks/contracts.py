"""What a move must be, beyond what the referee asks, and the part of it that is compared."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from isqa_bench.channel.ink import Foul, check_shape, refuse

from ..channel import check_reading
from ..moves import Reading, Regions
from ..views import ReceiverView


def check_type(value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise Foul(f"returned {type(value).__name__}, not {kind.__name__}")


def check_regions(regions: Regions, canvas: Tensor) -> None:
    check_type(regions, Regions)
    size, (height, width) = len(canvas), canvas.shape[-2:]
    check_shape("valid", regions.valid, size, "R")
    count = regions.valid.shape[1]
    check_shape("xyxy", regions.xyxy, size, count, 4)
    check_shape("features", regions.features, size, count, "D")
    check_shape("confidence", regions.confidence, size, count)
    if regions.valid.dtype != torch.bool:
        raise Foul(f"gave valid as {regions.valid.dtype}, not as truth values")
    for name, values in vars(regions).items():
        refuse(~values.isfinite(), f"returned NaN or infinite {name}")
    low, high = regions.xyxy[..., :2], regions.xyxy[..., 2:]
    astray = (low < 0) | (high <= low) | (high > high.new_tensor([width, height]))
    refuse(astray.any(-1) & regions.valid, "returned a region that is empty or off the canvas")
    unsure = (regions.confidence < 0) | (regions.confidence > 1)
    refuse(unsure & regions.valid, "returned a confidence outside [0, 1]")


def check_full_reading(reading: Reading, view: ReceiverView, provides: Collection[str]) -> None:
    check_type(reading, Reading)
    size = len(view.canvas)
    check_reading(reading, size)
    for part in ("regions", "attention"):
        if part in provides and getattr(reading, part) is None:
            raise Foul(f"declares that it provides {part}, and gave none")
    if reading.logits is not None:
        check_shape("logits", reading.logits, size, "A")
    if reading.regions is not None:
        check_regions(reading.regions, view.canvas)
    if reading.attention is not None:
        count = reading.regions.valid.shape[1] if reading.regions else "R"
        check_shape("attention", reading.attention, size, count)


def check_rescore(receiver: Any, view: ReceiverView, reading: Reading) -> None:
    assert reading.regions is not None
    features = reading.regions.features.detach().requires_grad_()
    with torch.enable_grad():
        scores = receiver.rescore(view, reading, replace(reading.regions, features=features))
        check_shape("rescore's result", scores, len(features), "A")
        refuse(~(scores <= 1e-4), "gave a result of rescore that is no log-probability")
        gradient = scores.requires_grad and torch.autograd.grad(
            scores.amax(1).sum(), features, allow_unused=True
        )
    if not gradient or gradient[0] is None:
        raise Foul("gave a result of rescore with no gradient on the regions' features")


def region_parts(regions: Regions, row: int) -> dict[str, Any]:
    valid = regions.valid[row]
    return {"boxes": regions.xyxy[row][valid], "features": regions.features[row][valid]}
