"""Fixed blocks of samples, within which each sample is compared with the others."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def block_of(ordered: Sequence[T], member: T, size: int) -> Sequence[T]:
    """Cut a sequence into blocks of this size, and return the block that holds the member.

    The last block overlaps the one before it, so that it is full. When each member is compared with
    the rest of its block, the luck of drawing easy or hard distractors cancels out. With one fixed
    set of distractors it would not.
    """
    start = min(ordered.index(member) // size * size, max(len(ordered) - size, 0))
    return ordered[start : start + size]
