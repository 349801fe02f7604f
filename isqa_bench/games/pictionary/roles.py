"""Pictionary's agents: what they see, the moves that they make, and the methods that they need.

A plugin need not inherit from these protocols. Each method takes the `View` of one episode, and the
clock is paused while it runs. Draw random numbers from `view.rng`, and keep an episode's state in
`view.memory`, never on `self`. Points and boxes are in pixels, from the canvas's top left.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import ArrayLike

from .episode import Box, History
from .rules import CANVAS_SIZE, Rules


@dataclass(frozen=True, kw_only=True, eq=False)
class View(History):
    """What one seat sees: the episode so far, including the drawn part of a stroke in progress.

    Attributes:
        role: "drawer" or "guesser".
        time: The seconds since the episode began.
        word: The target, for the drawer. The guesser and the decider get None.
        words: The whole word list, with each word's part of speech.
        memory, rng: This agent's private state and random generator, for this episode.
        size: The side of the canvas, in pixels.
        confidence: For a decider in the guesser's seat, a function that returns the guesser's
            confidence, from 0 to 1. It is None unless the guesser is a `ConfidentGuesser`.
    """

    role: str
    time: float
    rules: Rules
    word: str | None
    words: Mapping[str, str]
    memory: dict[str, Any]
    rng: random.Random
    size: int = CANVAS_SIZE
    confidence: Callable[[], float] | None = None


@dataclass(frozen=True)
class Stroke:
    """The drawer's move that draws a line.

    Attributes:
        points: The points [N,2] that the line goes through.
        times: The seconds [N] since the first point. By default the pen moves at `rules.pen`.
        pause: The seconds to wait before the line begins.
        source: The ids of the human drawings that it is copied or learned from. Metrics leave
            those drawings out of their reference set.
        way: A label such as "composed". Results are broken down by each episode's first label.
    """

    points: ArrayLike
    times: ArrayLike | None = None
    pause: float = 0
    source: str | Sequence[str] | None = None
    way: str = ""


@dataclass(frozen=True)
class Erase:
    """The drawer's move that clears a box, by default the whole canvas."""

    box: Box = (0, 0, CANVAS_SIZE, CANVAS_SIZE)


@dataclass(frozen=True)
class Highlight:
    """The drawer's move that points at a box, until the drawer next marks the canvas."""

    box: Box


@dataclass(frozen=True)
class Thumb:
    """The drawer's move that rates the latest guess as close (`up`) or not."""

    up: bool


@dataclass(frozen=True)
class Guess:
    """The guesser's move that types a guess."""

    text: str


@dataclass(frozen=True)
class Puzzled:
    """The guesser's move that sends "?", to say that it is lost."""


Move = Stroke | Erase | Highlight | Thumb | Guess | Puzzled


class Drawer(Protocol):
    """An agent that draws `view.word`. It may also be a `ReactingDrawer` or a `PreflightDrawer`.

    This one draws a square:

        @DRAWERS.register_module("square")
        class Square:
            def act(self, view):
                corners = [(40, 40), (200, 40), (200, 200), (40, 200), (40, 40)]
                return None if view.marks else Stroke(corners)
    """

    def act(self, view: View, /) -> Stroke | Erase | Highlight | Thumb | None:
        """Return the next move, or None to wait."""


class ReactingDrawer(Protocol):
    """A drawer that responds to guesses."""

    def react(self, view: View, /) -> Stroke | Erase | Highlight | Thumb | None:
        """Return the move for the decision "feedback", such as a thumb for the latest guess."""


class PreflightDrawer(Protocol):
    """A drawer that checks a run's words before any episode is played."""

    def preflight(self, words: Sequence[str], /) -> None:
        """Raise an `InputError` to refuse a run on these words."""


class Guesser(Protocol):
    """An agent that guesses from `view.canvas()` and the thumbs. It may be a `ConfidentGuesser`.

    A guesser that reads `view.words` must declare `provides = ("knows-list",)`. This one always
    guesses the same word:

        @GUESSERS.register_module("cat")
        class Cat:
            def guess(self, view):
                return Guess("cat")
    """

    def guess(self, view: View, /) -> Guess | Puzzled | None:
        """Return the next guess, or None to wait."""


class ConfidentGuesser(Protocol):
    """A guesser that reports its confidence to the decider."""

    def confidence(self, view: View, /) -> float:
        """Return a number from 0 to 1, which the decider reads as `view.confidence()`."""


class Decider(Protocol):
    """A policy for when to act. It serves both seats, and `view.role` says which one is free.

    This one always lets the seat act:

        @DECIDERS.register_module("eager")
        class Eager:
            def decide(self, view):
                return "act"
    """

    def decide(self, view: View, /) -> str:
        """Return "act", "feedback" or "wait". A guesser's feedback is a "?"."""
