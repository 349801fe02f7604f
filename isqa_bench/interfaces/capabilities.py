"""Optional abilities of a plugin's objects, and how the core tests for one."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Protocol, TypeGuard, TypeVar

T = TypeVar("T")


class ReportsFacts(Protocol):
    """An agent that learns something in play which must not change within a run.

    An example is the model behind a service. The runner reads `facts` after each batch, stores
    them, and stops a run in which one changes.
    """

    @property
    def facts(self) -> Mapping[str, str]: ...


def supports(instance: object, protocol: Callable[..., T]) -> TypeGuard[T]:
    """Return whether an object has every member that a protocol defines, ignoring its bases."""
    return all(hasattr(instance, name) for name in _members(protocol))


@cache
def _members(protocol: Callable[..., object]) -> list[str]:
    return [name for name in vars(protocol) if not name.startswith("_")]
