"""Starters: the example code that a game gives `new-plugin` for each of its kinds."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Starter:
    """A working example of one kind of component.

    Attributes:
        template: The file with its code, in which `$title` stands for the class's name.
        declaration: The source of the last arguments of its `Component`, such as `params={},`.
        command: The subcommand that scores it, in which `$name` stands for the component's name.
    """

    template: Path
    declaration: str
    command: str


class HasStarters(Protocol):
    """A game with its own examples. A seat without one gets a subclass of its default agent."""

    def starters(self) -> Mapping[str, Starter]:
        """Return the game's starters, by kind."""
