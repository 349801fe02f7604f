"""ISQA's roles: what each agent sees, returns and must do. A plugin need not inherit from these.

Each role has one method, which takes a view of a batch of B episodes and returns a move. For ink, 0
is none and 1 is black. For images and canvases, 1 is white. Draw random numbers from `view.seed`.
Keep no episode's data on `self`: return it as the move's `state`, which the next view gives back.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class Regions:
    """The regions that a receiver reads: xyxy[B,R,4], features[B,R,D], valid and confidence[B,R].

    Corners are half-open, and in pixels.
    """

    xyxy: Tensor
    features: Tensor
    valid: Tensor
    confidence: Tensor


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A receiver's move: an answer for each episode, and whatever a feedback may use.

    Attributes:
        answers: The answers. A blank one counts as unanswered, and scores 0.
        raw_answers: The answers before the receiver cleaned them.
        logits: The scores [B,A] of its candidate answers.
        regions, attention: The regions that it read, and its attention [B,R] over them.
        state: A tensor or a list with one entry per episode, or a dictionary, tuple or dataclass
            of those. It comes back in the receiver's next view.
    """

    answers: Sequence[str]
    raw_answers: Sequence[str] | None = None
    logits: Tensor | None = None
    regions: Regions | None = None
    attention: Tensor | None = None
    state: Any = None
