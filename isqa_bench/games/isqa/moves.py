"""What players return. Ink: 0 is none and 1 is black. Boxes: half-open pixel corners.

A move's `state` comes back in that player's next view. It is a tensor or a list with one entry per
episode, or a dictionary, tuple or dataclass of such.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class Regions:
    """xyxy[B,R,4], features[B,R,D], valid[B,R] and confidence[B,R] of what a receiver looks at."""

    xyxy: Tensor
    features: Tensor
    valid: Tensor
    confidence: Tensor


@dataclass(frozen=True, kw_only=True)
class Reading:
    """An answer for each episode, with what feedback may use.

    A blank answer is no answer, and earns nothing. `raw_answers` are the answers before the
    receiver cleaned them. `logits[B,A]` score its candidates, and `attention[B,R]` is over
    `regions`.
    """

    answers: Sequence[str]
    raw_answers: Sequence[str] | None = None
    logits: Tensor | None = None
    regions: Regions | None = None
    attention: Tensor | None = None
    state: Any = None
