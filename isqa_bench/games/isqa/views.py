"""What each player sees. Images and canvases run from 0 to 1, and 1 is white."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from isqa_bench.channel.messages import Request
from isqa_bench.channel.views import View

from .moves import Reading, Regions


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
