"""The public names of the referential game. Start with `StrokeSender` and `Picker`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .games.referential import *  # noqa: F403
else:
    from .games.referential import __all__, __dir__, __getattr__  # noqa: F401
