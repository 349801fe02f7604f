"""The rows that are best by several figures together."""

from collections.abc import Mapping
from operator import ge

from .standings import Row


def pareto_front(figures: Mapping[Row, tuple[float, ...]]) -> list[Row]:
    """The rows that no other matches on every figure while beating on one. Higher is better."""
    return [
        row
        for row, own in figures.items()
        if not any(each != own and all(map(ge, each, own)) for each in figures.values())
    ]
