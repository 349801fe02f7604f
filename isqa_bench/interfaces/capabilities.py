"""Optional abilities that a player of any game may have, and how the core asks for one."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Protocol, TypeGuard, TypeVar

T = TypeVar("T")


class ReportsFacts(Protocol):
    """A player that learns in play something which a run must not mix, such as a served model.

    The core reads `facts` after each batch, stores them, and stops a run in which one changes.
    """

    @property
    def facts(self) -> Mapping[str, str]: ...


def able(thing: object, ability: Callable[..., T]) -> TypeGuard[T]:
    """Whether it has each member that the ability's own class defines."""
    return all(hasattr(thing, name) for name in _members(ability))


@cache
def _members(ability: Callable[..., object]) -> list[str]:
    return [name for name in vars(ability) if not name.startswith("_")]
