"""What each of Pictionary's players must do, and may do. A plugin need not inherit from these.

Each method takes the `View` of one game. The clock stands still while it thinks. Draw random
numbers from `view.rng`, and keep a game's data in `view.memory`, never on `self`.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from isqa_bench.interfaces.suite import Suite

from .moves import Erase, Guess, Highlight, Puzzled, Stroke, Thumb
from .views import View
from .words import Word


class Drawer(Protocol):
    """Knows `view.word`, and draws it. It may also be a `ReactingDrawer` or a `PreflightDrawer`.

    A drawer of one square:

        @DRAWERS.register_module("square")
        class Square:
            def act(self, view):
                corners = [(40, 40), (200, 40), (200, 200), (40, 200), (40, 40)]
                return None if view.marks else Stroke(corners)
    """

    def act(self, view: View, /) -> Stroke | Erase | Highlight | Thumb | None:
        """Its next move, or None to wait."""


class ReactingDrawer(Protocol):
    """A drawer that answers guesses."""

    def react(self, view: View, /) -> Stroke | Erase | Highlight | Thumb | None:
        """Its move when the decider says "feedback", such as a thumb for the latest guess."""


class PreflightDrawer(Protocol):
    """A drawer that can tell before any play whether it will manage a run."""

    def preflight(self, words: Sequence[str], /) -> None:
        """Raise an `InputError` to refuse the run of these words."""


class Guesser(Protocol):
    """Sees `view.canvas()` and the thumbs, and never the word. It may be a `ConfidentGuesser`.

    One that reads `view.words` says so with `provides = ("knows-list",)`.

        @GUESSERS.register_module("cat")
        class Cat:
            def guess(self, view):
                return Guess("cat")
    """

    def guess(self, view: View, /) -> Guess | Puzzled | None:
        """Its next guess, or None to wait."""


class ConfidentGuesser(Protocol):
    """A guesser that can tell its decider how sure it is."""

    def confidence(self, view: View, /) -> float:
        """From 0 to 1. The decider gets it as `view.confidence()`."""


class Decider(Protocol):
    """Says when each seat acts. It serves both, so `view.role` tells whose moment this is.

    One that always lets them:

        @DECIDERS.register_module("eager")
        class Eager:
            def decide(self, view):
                return "act"
    """

    def decide(self, view: View, /) -> str:
        """One of "act", "feedback" and "wait". A guesser's feedback is a "?"."""


class WordSuite(Suite, Protocol):
    """A `Suite` for Pictionary, which says so with `defaults = {"game": "pictionary", ...}`."""

    @property
    def words(self) -> Mapping[str, str]:
        """The whole list, with each word's part of speech."""

    def samples(self, limit: int | None, /) -> Sequence[Word]:
        """The first `limit` games of a fixed order."""
