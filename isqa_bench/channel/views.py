"""What a sender sees, in any game. Images and canvases run from 0 to 1, and 1 is white."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .messages import Request


@dataclass(frozen=True, kw_only=True)
class View:
    """`round` counts from 1. `seed[B]` differs by player, episode and round."""

    round: int
    rounds: int
    seed: Tensor
    state: Any = None


@dataclass(frozen=True, kw_only=True)
class SenderView(View):
    """image[B,3,H,W], the ink sent[B,1,H,W] so far, and how many pixels are allowed now.

    `requests` holds the latest boxes, with K = 0 in round 1. `level[B]` is the budget scheduled up
    to this round, as a share of the pixels, whatever was spent. `prepared` is the result of the
    sender's own `prepare(image, level)` where the runner has it.
    """

    image: Tensor
    sent: Tensor
    requests: Request
    allowance: Tensor
    level: Tensor
    prepared: Any = None


def sender_view(image: Tensor, pixels: int, seed: int = 0) -> SenderView:
    """For a single round, in which each of image[B,3,H,W] may be drawn with so many pixels."""
    count, _, height, width = image.shape
    whole = torch.zeros(count, dtype=torch.long, device=image.device)
    return SenderView(
        image=image,
        sent=image.new_zeros(count, 1, height, width),
        requests=Request(xyxy=whole.new_zeros(count, 0, 4), weight=image.new_zeros(count, 0)),
        allowance=whole + pixels,
        level=image.new_full([count], pixels / (height * width)),
        round=1,
        rounds=1,
        seed=whole + seed,
    )
