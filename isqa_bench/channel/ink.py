"""For a game's referee: checking a move, and sending ink. Play and training share it.

It catches mistakes, not cheats: plugins share the process.
"""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

INK_LEVELS = 255


class Checks(Protocol):
    """Rules under which all ink arrives black, or a sketch arrives moved by up to some pixels."""

    @property
    def binary(self) -> bool: ...

    @property
    def shift(self) -> int: ...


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


def check_shape(what: str, value: object, *shape: int | str) -> None:
    """Raise unless the value is a tensor of this shape, in which a letter stands for any size."""
    wanted = ",".join(map(str, shape))
    if not isinstance(value, Tensor):
        raise Foul(f"gave {what} as {type(value).__name__}, not a tensor [{wanted}]")
    sizes = zip(shape, value.shape, strict=False)
    if value.dim() != len(shape) or any(
        isinstance(want, int) and want != got for want, got in sizes
    ):
        raise Foul(f"gave {what} of shape {list(value.shape)}, not [{wanted}]")


def send_ink(ink: Tensor, like: Tensor, allowance: Tensor) -> tuple[Tensor, Tensor]:
    """The ink at 8 bits, with gradients passed straight through, and its count of pixels.

    It must have the shape of `like`, and at most allowance[B] pixels.
    """
    check_shape("ink", ink, *like.shape)
    ink = ink.to(like)
    levels = (ink.detach() * INK_LEVELS).round_()
    least, most = levels.aminmax()
    if not (least >= 0) & (most <= INK_LEVELS):  # as with any NaN
        refuse(~ink.isfinite(), "returned NaN or infinite ink")
        refuse((levels < 0) | (levels > INK_LEVELS), "returned ink outside [0, 1]")
    pixels = levels.sign().flatten(1).sum(1).long()
    refuse_excess(pixels, allowance, "pixels")
    return straight_through(from_levels(levels), ink), pixels


def from_levels(levels: Tensor) -> Tensor:
    """Scale levels from 0 to 255 to the range from 0 to 1, with the same rounding on any device.

    CUDA divides by a plain number by multiplying with its inverse, which rounds differently.
    """
    return levels / torch.full((1,), INK_LEVELS, dtype=torch.uint8, device=levels.device)


def straight_through(value: Tensor, *sources: Tensor) -> Tensor:
    """The value, whose whole gradient goes to each source."""
    for each in sources:
        if each.requires_grad:
            value = value + (each - each.detach())
    return value


def deliver(ink: Tensor, rules: Sequence[Checks], secrets: Sequence[int]) -> Tensor:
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


def refuse_excess(count: Tensor, allowed: Tensor, unit: str) -> None:
    """Raise for the first episode whose count[B] is over its allowed[B]."""
    over = count > allowed
    if over.any():
        row = int(over.nonzero()[0, 0])
        raise Overspent(
            f"overspent: {int(count[row])} {unit}, with {int(allowed[row])} allowed", row
        )
