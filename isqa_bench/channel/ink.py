"""Sending a drawing of pixels: its check, its quantisation, and the ablations on its way.

Play and training share this code, so gradients pass straight through every rounding.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .fouls import check_shape, refuse, refuse_excess
from .transcript import LEVELS


class InkRules(Protocol):
    """The ablations that a game's rules may apply to ink."""

    @property
    def binary(self) -> bool:
        """Whether all ink arrives black."""

    @property
    def shift(self) -> int:
        """The most pixels by which a sketch arrives moved, on each axis."""


def send_ink(ink: Tensor, like: Tensor, allowance: Tensor) -> tuple[Tensor, Tensor]:
    """Check a drawing, and return it quantised to 8 bits with its number of pixels [B].

    It must have the shape of `like`, and at most allowance[B] pixels. Gradients pass straight
    through the quantisation.
    """
    check_shape("ink", ink, *like.shape)
    ink = ink.to(like)
    levels = (ink.detach() * LEVELS).round_()
    lowest, highest = levels.aminmax()
    if not (lowest >= 0) & (highest <= LEVELS):  # NaN fails this test too
        refuse(~ink.isfinite(), "returned NaN or infinite ink")
        refuse((levels < 0) | (levels > LEVELS), "returned ink outside [0, 1]")
    pixels = levels.sign().flatten(1).sum(1).long()
    refuse_excess(pixels, allowance, "pixels")
    return straight_through(from_levels(levels), ink), pixels


def add_ink(old: Tensor, new: Tensor) -> Tensor:
    """Return the darker of two inks at each pixel.

    Both get the whole gradient, which `torch.maximum` would halve where both are white.
    """
    return straight_through(torch.maximum(old, new).detach(), old, new)


def to_levels(values: Tensor) -> NDArray[np.uint8]:
    """Quantise values from 0 to 1 to an array of levels from 0 to 255."""
    return (values.detach() * LEVELS).round_().byte().cpu().numpy()


def from_levels(levels: Tensor) -> Tensor:
    """Scale levels from 0 to 255 to the range from 0 to 1, with the same rounding on any device.

    CUDA divides by a plain number by multiplying with its inverse, which rounds differently.
    """
    return levels / torch.full((1,), LEVELS, dtype=torch.uint8, device=levels.device)


def straight_through(value: Tensor, *sources: Tensor) -> Tensor:
    """Return the value, and pass its whole gradient to each of the sources."""
    for source in sources:
        if source.requires_grad:
            value = value + (source - source.detach())
    return value


def deliver(ink: Tensor, rules: Sequence[InkRules], secrets: Sequence[int]) -> Tensor:
    """Return ink[B,1,H,W] as it arrives under each episode's rules `binary` and `shift`.

    An episode's secret is a random number, hidden from the agents, that chooses its shift.
    """
    binary = [episode_rules.binary for episode_rules in rules]
    shifts = [episode_rules.shift for episode_rules in rules]
    if any(binary):
        black = straight_through(ink.detach().sign(), ink)
        ink = torch.where(torch.tensor(binary, device=ink.device)[:, None, None, None], black, ink)
    if any(shifts):
        offsets = [_offset(shift, secret) for shift, secret in zip(shifts, secrets, strict=True)]
        across, down = torch.tensor(offsets, device=ink.device).T
        ink = _translate(_translate(ink, across).mT, down).mT
    return ink


def _offset(reach: int, secret: int) -> tuple[int, int]:
    """Choose uniformly among the offsets within reach, leaving out (0, 0) if there is another."""
    if not reach:
        return 0, 0
    side = 2 * reach + 1
    index = secret % (side**2 - 1)
    if index >= side**2 // 2:  # skip the centre
        index += 1
    down, across = divmod(index, side)
    return across - reach, down - reach


def _translate(ink: Tensor, steps: Tensor) -> Tensor:
    """Move ink by steps[B] along its last axis. Ink that leaves the canvas is lost."""
    length = ink.shape[-1]
    origin = (torch.arange(length, device=ink.device) - steps[:, None])[:, None, None]
    return ink.take_along_dim(origin.clamp(0, length - 1), -1) * ((origin >= 0) & (origin < length))
