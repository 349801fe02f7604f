"""What a sender sees, in any game. Images and canvases run from 0 to 1, and 1 is white."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .messages import Request

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class View:
    """The fields that every agent's view of a batch of B episodes has."""

    round: int  # The current round, counted from 1.
    rounds: int  # The most rounds that are played.
    seed: Tensor  # A random seed [B], which differs by agent, episode and round.
    state: Any = None  # The state that the agent's last move carried.


@dataclass(frozen=True, kw_only=True)
class SenderView(View):
    """What a sender sees when it draws.

    Attributes:
        image: The images to draw, [B,3,H,W].
        sent: The ink that it has sent so far, [B,1,H,W].
        requests: The latest boxes that were asked for. In round 1 there are none (K = 0).
        allowance: How many pixels it may send in this round, [B]. Under a budget in bits, it is the
            runner's estimate of how many fit.
        level: The budget scheduled up to this round as a share of the pixels, [B]. It does not
            depend on what was spent. Under a budget in bits, a pixel counts as 16 bits, or as 8
            under the rule `binary`.
        bits: How many bits it may send in this round, [B], or None under a budget in pixels.
        strokes: How many strokes it may draw in this round, or None if they are charged by the
            pixel. Under a budget in bits, it is the number of lines that a round's share pays for.
        colour: Whether the receiver reads colour. If not, an image arrives in grey.
        prepared: The result of the sender's own `prepare(image, level)`, if the runner has it.
    """

    image: Tensor
    sent: Tensor
    requests: Request
    allowance: Tensor
    level: Tensor
    prepared: Any = None
    bits: Tensor | None = None
    strokes: int | None = None
    colour: bool = False


def sender_view(image: Tensor, pixels: int, seed: int = 0) -> SenderView:
    """Return the view for a single round, in which each of image[B,3,H,W] may use `pixels`."""
    count, _, height, width = image.shape
    zeros = image.new_zeros(count).long()
    return SenderView(
        image=image,
        sent=image.new_zeros(count, 1, height, width),
        requests=Request(xyxy=zeros.new_zeros(count, 0, 4), weight=image.new_zeros(count, 0)),
        allowance=zeros + pixels,
        level=image.new_full([count], pixels / (height * width)),
        round=1,
        rounds=1,
        seed=zeros + seed,
    )
