"""The messages that agents send: ink, where 0 is none and 1 is black, and boxes.

Boxes have half-open pixel corners. A message's `state` comes back in that agent's next view. It is
a tensor or a list with one entry per episode, or a dictionary, tuple or dataclass of those.
"""

from dataclasses import dataclass
from typing import Any

from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """The ink[B,1,H,W] to add this round. Every pixel that is not 0 at 8 bits is charged."""

    ink: Tensor
    state: Any = None


@dataclass(frozen=True, kw_only=True)
class Request:
    """Boxes xyxy[B,K,4] with weight[B,K]. A box of weight 0 is unused and free.

    Only the ratios of an episode's weights count. Where `stop[B]` is true the game ends now, and
    that episode's boxes are not sent. A feedback in training gives `log_prob[B]`, the
    log-probability with which it sampled this request.
    """

    xyxy: Tensor
    weight: Tensor
    stop: Tensor | None = None
    log_prob: Tensor | None = None
    state: Any = None
