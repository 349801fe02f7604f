"""What `new-plugin` needs to write a working component of one kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Starter:
    """The template of its code, the rest of its declaration, and the command that scores it.

    In the template, `$title` is the class's name. In the command, `$name` is the component's.
    """

    template: Path
    declaration: str
    command: str


class HasStarters(Protocol):
    """A game with examples of its own. A seat without one starts from its usual player."""

    def starters(self) -> Mapping[str, Starter]: ...
