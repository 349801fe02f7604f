"""What players do. Points and boxes are in the canvas's pixels, from its top left."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from .rules import SIZE

Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True)
class Stroke:
    """A line through points [N,2], begun after `pause` seconds.

    `times[N]` are seconds from its first point; without them the pen has the rules' speed. `source`
    names the people's drawings that it is copied or learnt from, which are then kept out of a
    metric's reference. Results are also given by the first `way` of each game, such as "composed".
    """

    points: ArrayLike
    times: ArrayLike | None = None
    pause: float = 0
    source: str | Sequence[str] | None = None
    way: str = ""


@dataclass(frozen=True)
class Erase:
    box: Box = (0, 0, SIZE, SIZE)


@dataclass(frozen=True)
class Highlight:
    """Says "look here" until the drawer next marks the canvas."""

    box: Box


@dataclass(frozen=True)
class Thumb:
    up: bool


@dataclass(frozen=True)
class Guess:
    text: str


@dataclass(frozen=True)
class Puzzled:
    """The guesser's "?"."""


Move = Stroke | Erase | Highlight | Thumb | Guess | Puzzled
