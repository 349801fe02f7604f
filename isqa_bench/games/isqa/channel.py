"""The channel: it checks each message, quantises it, and counts what it costs.

Play and training share it. It catches mistakes, not cheats: plugins share the process.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from .moves import Reading, Request
from .rules import Rules

INK_LEVELS = 255


class Foul(Exception):
    """A move breaks the rules. `row` is the first episode of the batch at fault, if one is."""

    def __init__(self, cause: str, row: int | None = None) -> None:
        super().__init__(cause)
        self.row = row


class OutOfRange(Foul):
    pass


class Overspent(Foul):
    pass


def refuse(bad: Tensor, cause: str) -> None:
    """Raise for the first episode with anything true in bad[B,...]."""
    if bad.any():
        raise OutOfRange(cause, int(bad.nonzero()[0, 0]))


def check_shape(what: str, value: object, *shape: int | None) -> None:
    """`None` stands for any size."""
    wanted = ",".join("K" if size is None else str(size) for size in shape)
    if not isinstance(value, Tensor):
        raise Foul(f"gave {what} as {type(value).__name__}, not a tensor [{wanted}]")
    sizes = zip(shape, value.shape, strict=False)
    if value.dim() != len(shape) or any(want not in (None, got) for want, got in sizes):
        raise Foul(f"gave {what} of shape {list(value.shape)}, not [{wanted}]")


def send_ink(ink: Tensor, like: Tensor, allowance: Tensor) -> tuple[Tensor, Tensor]:
    """The ink at 8 bits, with gradients passed straight through, and its count of pixels."""
    check_shape("ink", ink, *like.shape)
    ink = ink.to(like)
    levels = (ink.detach() * INK_LEVELS).round_()
    least, most = levels.aminmax()
    if not (least >= 0) & (most <= INK_LEVELS):  # as with any NaN
        refuse(~ink.isfinite(), "returned NaN or infinite ink")
        refuse((levels < 0) | (levels > INK_LEVELS), "returned ink outside [0, 1]")
    pixels = levels.sign().flatten(1).sum(1).long()
    _refuse_excess(pixels, allowance, "pixels")
    return straight_through(levels.div_(INK_LEVELS), ink), pixels


def straight_through(value: Tensor, *sources: Tensor) -> Tensor:
    """The value, whose whole gradient goes to each source."""
    for each in sources:
        if each.requires_grad:
            value = value + (each - each.detach())
    return value


def deliver(ink: Tensor, rules: Sequence[Rules], secrets: Sequence[int]) -> Tensor:
    """What arrives of ink[B,1,H,W] under each game's rules. Its secret picks its shift."""
    if any(each.binary for each in rules):
        binary = torch.tensor([each.binary for each in rules], device=ink.device)
        black = straight_through(ink.detach().sign(), ink)
        ink = torch.where(binary[:, None, None, None], black, ink)
    if any(each.shift for each in rules):
        pairs = zip(rules, secrets, strict=True)
        offsets = [_offset(each.shift, secret) if each.shift else (0, 0) for each, secret in pairs]
        across, down = torch.tensor(offsets, device=ink.device).T
        ink = _moved(_moved(ink, across).mT, down).mT
    return ink


def _offset(reach: int, secret: int) -> tuple[int, int]:
    """Any offset within reach but (0, 0), each as likely."""
    side = 2 * reach + 1
    place = secret % (side**2 - 1)
    down, across = divmod(place + (place >= side**2 // 2), side)
    return across - reach, down - reach


def _moved(ink: Tensor, steps: Tensor) -> Tensor:
    """By steps[B] along the last axis. Ink that leaves the canvas is lost."""
    length = ink.shape[-1]
    origin = (torch.arange(length, device=ink.device) - steps[:, None])[:, None, None]
    return ink.take_along_dim(origin.clamp(0, length - 1), -1) * ((origin >= 0) & (origin < length))


def send_boxes(
    request: Request, height: int, width: int, max_boxes: Tensor
) -> tuple[Request, Tensor]:
    """The request with whole-pixel corners and 8-bit weights, and its count of boxes.

    Corners are rounded outwards, and an episode's heaviest box gets weight 1.
    """
    size, device = len(max_boxes), max_boxes.device
    check_shape("box weights", request.weight, size, None)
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
    weight = (weight * INK_LEVELS).round() / INK_LEVELS * ~stop[:, None]
    used = weight > 0

    xyxy = request.xyxy.detach().to(device, torch.float32).masked_fill(~used[..., None], 0)
    refuse(~xyxy.isfinite(), "returned a NaN or infinite box corner")
    low, high = xyxy[..., :2], xyxy[..., 2:]
    refuse(used & (high <= low).any(-1), "returned a box with no area")
    outside = (low < 0) | (high > xyxy.new_tensor([width, height]))
    refuse(outside, f"returned a box that leaves the {width} x {height} image")
    _refuse_excess(used.sum(1), max_boxes, "boxes")
    corners = torch.cat([low.floor(), high.ceil()], -1).long()
    return Request(xyxy=corners, weight=weight, stop=stop), used.sum(1)


def _refuse_excess(count: Tensor, allowed: Tensor, unit: str) -> None:
    over = count > allowed
    if over.any():
        row = int(over.nonzero()[0, 0])
        raise Overspent(
            f"overspent: {int(count[row])} {unit}, with {int(allowed[row])} allowed", row
        )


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
