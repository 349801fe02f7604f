"""The messages that agents send, for a batch of B episodes, and the view from which a sender draws.

Ink runs from 0 (none) to 1 (black). Images and canvases run from 0 to 1, and 1 is white.

A message's `state` comes back in the same agent's next view. It is a tensor or a list with one
entry per episode, or a dictionary, tuple or dataclass of those.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """The ink[B,1,H,W] to add in this round. Every pixel that is not 0 at 8 bits is charged."""

    ink: Tensor
    state: Any = None


@dataclass(frozen=True, kw_only=True)
class Strokes:
    """The strokes to add in this round, as points[B,S,P,2].

    A point is (x, y), from (0, 0) at the top left to (1, 1), and is rounded to 8 bits. P = 2 points
    make a line, and 3 or 4 a Bézier curve. Where used[B,S] is false, a stroke is not drawn and
    costs nothing.
    """

    points: Tensor
    used: Tensor | None = None
    state: object = None


@dataclass(frozen=True, kw_only=True)
class Request:
    """A request for more ink in the boxes xyxy[B,K,4], whose corners are half-open and in pixels.

    Only the ratios of an episode's weight[B,K] count, and a box of weight 0 is unused and free.
    Where stop[B] is true the episode ends now, and its boxes are not sent. In training, a feedback
    also gives log_prob[B], the log-probability with which it sampled this request.
    """

    xyxy: Tensor
    weight: Tensor
    stop: Tensor | None = None
    log_prob: Tensor | None = None
    state: Any = None
