"""The public names of Asynchronous Pictionary. Start with `Drawer`, `Guesser` and `Decider`."""

from typing import TYPE_CHECKING

from ._lazy import lazy_names as _lazy_names

if TYPE_CHECKING:
    from .games.pictionary.episode import Episode
    from .games.pictionary.events import Event
    from .games.pictionary.moves import Erase, Guess, Highlight, Puzzled, Stroke, Thumb
    from .games.pictionary.people.reference import games_of_people
    from .games.pictionary.referee import Game
    from .games.pictionary.roles import (
        ConfidentGuesser,
        Decider,
        Drawer,
        Guesser,
        PreflightDrawer,
        ReactingDrawer,
        WordSuite,
    )
    from .games.pictionary.rules import Rules
    from .games.pictionary.views import View
    from .games.pictionary.words import Word, half_of, normalise
else:
    __getattr__, __dir__ = _lazy_names(
        __name__,
        {
            ".games.pictionary.episode": "Episode",
            ".games.pictionary.events": "Event",
            ".games.pictionary.moves": "Erase Guess Highlight Puzzled Stroke Thumb",
            ".games.pictionary.people.reference": "games_of_people",
            ".games.pictionary.referee": "Game",
            ".games.pictionary.roles": "ConfidentGuesser Decider Drawer Guesser PreflightDrawer "
            "ReactingDrawer WordSuite",
            ".games.pictionary.rules": "Rules",
            ".games.pictionary.views": "View",
            ".games.pictionary.words": "Word half_of normalise",
        },
    )

__all__ = [
    "ConfidentGuesser",
    "Decider",
    "Drawer",
    "Episode",
    "Erase",
    "Event",
    "Game",
    "Guess",
    "Guesser",
    "Highlight",
    "PreflightDrawer",
    "Puzzled",
    "ReactingDrawer",
    "Rules",
    "Stroke",
    "Thumb",
    "View",
    "Word",
    "WordSuite",
    "games_of_people",
    "half_of",
    "normalise",
]
