"""The Pareto front of some points."""

from collections.abc import Mapping
from operator import ge
from typing import TypeVar

KeyT = TypeVar("KeyT")


def pareto_front(merits: Mapping[KeyT, tuple[float, ...]]) -> list[KeyT]:
    """Return the keys whose merits no other point dominates. Higher merits are better."""
    front: set[tuple[float, ...]] = set()
    # In this order, whatever dominates a point comes before it.
    for point in sorted({*merits.values()}, reverse=True):
        if not any(all(map(ge, other, point)) for other in front):
            front.add(point)
    return [key for key, point in merits.items() if point in front]
