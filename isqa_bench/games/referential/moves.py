"""What players return. A move's `state` comes back in that player's next view."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class Strokes:
    """The strokes to add this round, as points[B,S,P,2]: (x, y) from (0, 0), top left, to (1, 1).

    P = 2 points make a line, and 3 or 4 a Bézier curve. Where used[B,S] is false, a stroke is
    not drawn and costs nothing. The channel rounds each coordinate to 8 bits.
    """

    points: "Tensor"
    used: "Tensor | None" = None
    state: object = None


@dataclass(frozen=True, kw_only=True)
class Pick:
    """scores[B,K] for the candidates, of which the highest is picked unless wait[B] is true.

    Training takes the scores for logits. To wait in the last round is a timeout.
    """

    scores: "Tensor"
    wait: "Tensor | None" = None
    state: object = None
