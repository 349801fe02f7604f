"""ISQA's rules: the budget, how the rounds share it, and the ablations of the channel."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from isqa_bench_registry.errors import InputError

BOX_COST = 5  # A box costs as much as five pixels: it is two corners and a weight.
ONE_ROUND = "one-round"  # The capability of the feedback `none`, which stands for having none.


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The rules of one episode of ISQA.

    Attributes:
        budget: The total over all rounds, boxes included, as a share of the image's pixels.
        rounds: The most rounds that are played.
        first_share: The first round's share of the budget, of which the others split the rest. By
            default all rounds get equal shares.
        binary: Whether all ink arrives black.
        shift: The most pixels by which the whole sketch arrives moved, on each axis.
        jitter: The most pixels by which each side of a box arrives moved.
        equal_weights: Whether every box arrives with weight 1.
    """

    budget: float
    rounds: int = 2
    first_share: float | None = None
    binary: bool = False
    shift: int = 0
    jitter: int = 0
    equal_weights: bool = False

    def __post_init__(self) -> None:
        if not _is_share(self.budget):
            raise InputError(
                f"budget {self.budget} is outside (0, 1]: it is a share of the image's pixels."
            )
        if not isinstance(self.rounds, int) or self.rounds < 1:
            raise InputError(f"rounds must be a whole number from 1, not {self.rounds}.")
        if self.first_share is not None and not _is_share(self.first_share):
            raise InputError(f"rules.first_share {self.first_share} is outside (0, 1].")
        for name in ("binary", "equal_weights"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"rules.{name} must be true or false, not {value}.")
        for name in ("shift", "jitter"):
            if type(value := getattr(self, name)) is not int or value < 0:
                raise InputError(f"rules.{name} must be a whole number from 0, not {value}.")

    def in_one_round(self) -> Self:
        """Return these rules for a single round, with all that concerns later rounds reset."""
        return replace(self, rounds=1, first_share=None, jitter=0, equal_weights=False)

    def level(self, round: int) -> Fraction:
        """Return the share of the pixels scheduled up to and including a round, counted from 1."""
        total = Fraction(str(self.budget))  # as typed: 0.29 of 100 pixels is 29, not 28
        if round == self.rounds:
            return total
        first = Fraction(str(self.first_share or Fraction(1, self.rounds)))
        return total * (first + (1 - first) * Fraction(round - 1, self.rounds - 1))

    def levels(self) -> list[float]:
        """Return the level of every round."""
        return [float(self.level(round)) for round in range(1, self.rounds + 1)]

    def ceiling(self, round: int, pixels: int) -> int:
        """Return the most that may be spent up to a round's drawing, on an image of `pixels`."""
        return math.floor(self.level(round) * pixels)

    def second_round_pixels(self, pixels: int) -> int:
        """Return the second round's own share of the budget, which pays for the first request."""
        return self.ceiling(2, pixels) - self.ceiling(1, pixels)


def _is_share(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 < value <= 1
