"""ISQA's roles: what each agent sees, returns and must do. A plugin need not inherit from these.

Each role has one method, which takes a view of a batch of B episodes and returns a move. For ink, 0
is none and 1 is black. For images and canvases, 1 is white. Draw random numbers from `view.seed`.
Keep no episode's data on `self`: return it as the move's `state`, which the next view gives back.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from isqa_bench.channel.messages import Request
from isqa_bench.channel.views import View

from .moves import Reading, Regions


@dataclass(frozen=True, kw_only=True)
class ReceiverView(View):
    """What a receiver sees: canvas[B,1,H,W], and a question for each episode."""

    canvas: Tensor
    question: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class FeedbackView(View):
    """What a feedback sees: the receiver's canvas, question and reading.

    Attributes:
        max_boxes: How many boxes the budget can pay for, [B].
        rescore: Returns the receiver's log-probabilities [B,A] of its candidate answers from other
            regions, differentiably.
        reread: Returns the receiver's reading of another canvas.
        truth: The true boxes, for a feedback that requires "truth".
    """

    canvas: Tensor
    question: Sequence[str]
    reading: Reading
    max_boxes: Tensor
    rescore: Callable[[Regions], Tensor] | None = None
    reread: Callable[[Tensor], Reading] | None = None
    truth: Request | None = None
