"""The public names of the group game, whose agents are ISQA's."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .games.group import *  # noqa: F403
else:
    from .games.group import __all__, __dir__, __getattr__  # noqa: F401
