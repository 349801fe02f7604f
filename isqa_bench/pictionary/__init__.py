"""Asynchronous Pictionary. The names here are its public interface, and its modules are private."""

from typing import TYPE_CHECKING

from .._lazy import lazy_names as _lazy_names

if TYPE_CHECKING:
    from .game.episode import Episode
    from .game.events import Event
    from .game.moves import Erase, Guess, Highlight, Puzzled, Stroke, Thumb
    from .game.referee import Game
    from .game.rules import Rules
    from .game.views import View
    from .game.words import Word, half_of, normalise
    from .people.reference import games_of_people
else:
    __getattr__ = _lazy_names(
        __name__,
        {
            ".game.episode": "Episode",
            ".game.events": "Event",
            ".game.moves": "Erase Guess Highlight Puzzled Stroke Thumb",
            ".game.referee": "Game",
            ".game.rules": "Rules",
            ".game.views": "View",
            ".game.words": "Word half_of normalise",
            ".people.reference": "games_of_people",
        },
    )

__all__ = [
    "Episode",
    "Erase",
    "Event",
    "Game",
    "Guess",
    "Highlight",
    "Puzzled",
    "Rules",
    "Stroke",
    "Thumb",
    "View",
    "Word",
    "games_of_people",
    "half_of",
    "normalise",
]
