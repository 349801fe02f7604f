"""What each player sees. Images and canvases run from 0 to 1, and 1 is white."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from .moves import Reading, Regions, Request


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


@dataclass(frozen=True, kw_only=True)
class ReceiverView(View):
    """canvas[B,1,H,W] and a question for each episode."""

    canvas: Tensor
    question: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class FeedbackView(View):
    """The receiver's canvas, question and reading, and how many boxes the budget can pay for.

    `rescore(regions)` gives the receiver's log-probabilities [B,A] for its candidate answers from
    other regions, differentiably. `reread(canvas)` gives its reading of another canvas. `truth`
    holds the true boxes, for a feedback that requires "truth".
    """

    canvas: Tensor
    question: Sequence[str]
    reading: Reading
    max_boxes: Tensor
    rescore: Callable[[Regions], Tensor] | None = None
    reread: Callable[[Tensor], Reading] | None = None
    truth: Request | None = None
