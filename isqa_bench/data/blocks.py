"""Setting each picture against others that are no luckier than it is."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def block_of(ordered: Sequence[T], member: T, size: int) -> Sequence[T]:
    """Cut into blocks of this size, the one with the member. The last reaches back to be full.

    Each member of a block is set against the rest, so their luck cancels. Against one fixed set
    of others, it would not.
    """
    start = min(ordered.index(member) // size * size, max(len(ordered) - size, 0))
    return ordered[start : start + size]
