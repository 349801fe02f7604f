"""The public names of Asynchronous Pictionary. Start with `Drawer`, `Guesser` and `Decider`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .games.pictionary import *  # noqa: F403
else:
    from .games.pictionary import __all__, __dir__, __getattr__  # noqa: F401
