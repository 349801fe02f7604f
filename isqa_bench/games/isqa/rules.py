"""ISQA's rules: the budget, how the rounds share it, and the ablations of the channel."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Self

from isqa_bench.channel.rules import OPTIONAL, ceiling_of, check_channel_rules, level_of
from isqa_bench.channel.transcript import box_bits
from isqa_bench_registry.errors import InputError

BOX_COST = 5  # A box costs as much as five pixels: it is two corners and a weight.
ONE_ROUND = "one-round"  # The capability of the feedback `none`, which stands for having none.
FREE_BOXES = 5  # The most boxes in a request under `free_boxes`.

# The rounds and budgets of the code that the ISQA paper's authors released.
AUTHORS_RULES = ("per_round", "free_boxes", "only_in_boxes", "same_level")
PRESETS = {"ecisqa": dict.fromkeys(AUTHORS_RULES, True)}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The rules of one episode of ISQA.

    Attributes:
        budget: The total over all rounds, boxes included, as a share of the image's pixels.
        max_bits: That total in bits. Give it or `budget`.
        rounds: The most rounds that are played.
        first_share: The first round's share of the budget, of which the others split the rest. By
            default all rounds get equal shares.
        binary: Whether all ink arrives black.
        shift: The most pixels by which the whole sketch arrives moved, on each axis. The offset
            is hidden from the agents, is never zero, and holds for all rounds. Boxes do not move.
        jitter: The most pixels by which each side of a box arrives moved.
        equal_weights: Whether every box arrives with weight 1.
        noise: From 0 to 1. That share of the pixels is dropped, and as many are added at random.
            A stroke's points are jittered instead.
        per_round: Whether `budget` is given for each round. It is then multiplied by `rounds` and
            this is reset, so that `budget` is always the total.
        free_boxes: Whether up to five boxes a round are not charged to the budget.
        only_in_boxes: Whether ink outside the requested boxes is dropped after the first round.
        same_level: Whether every round has the first one's level, and unspent ink is lost.
    """

    budget: float | None = None
    max_bits: int | None = field(default=None, metadata=OPTIONAL)
    rounds: int = 2
    first_share: float | None = None
    binary: bool = False
    shift: int = 0
    jitter: int = 0
    equal_weights: bool = False
    noise: float = field(default=0.0, metadata=OPTIONAL)
    per_round: bool = field(default=False, metadata=OPTIONAL)
    free_boxes: bool = field(default=False, metadata=OPTIONAL)
    only_in_boxes: bool = field(default=False, metadata=OPTIONAL)
    same_level: bool = field(default=False, metadata=OPTIONAL)

    def __post_init__(self) -> None:
        check_channel_rules(self)
        if self.budget is not None and not _is_share(self.budget):
            raise InputError(
                f"budget {self.budget} is outside (0, 1]: it is a share of the image's pixels."
            )
        if not isinstance(self.rounds, int) or self.rounds < 1:
            raise InputError(f"rounds must be a whole number from 1, not {self.rounds}.")
        if self.first_share is not None and not _is_share(self.first_share):
            raise InputError(f"rules.first_share {self.first_share} is outside (0, 1].")
        for name in ("binary", "equal_weights", *AUTHORS_RULES):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"rules.{name} must be true or false, not {value}.")
        for name in ("shift", "jitter"):
            if type(value := getattr(self, name)) is not int or value < 0:
                raise InputError(f"rules.{name} must be a whole number from 0, not {value}.")
        self._settle_authors_rules()

    def _settle_authors_rules(self) -> None:
        """Refuse them under a budget in bits, and turn a budget for each round into the total."""
        if self.max_bits and (used := [name for name in AUTHORS_RULES if getattr(self, name)]):
            raise InputError(f"rules.{used[0]} needs a budget in pixels: give --budget.")
        if self.per_round:
            if (total := Fraction(str(self.budget)) * self.rounds) > 1:
                raise InputError(
                    f"budget {self.budget} in each of {self.rounds} rounds is more than the image."
                )
            object.__setattr__(self, "budget", float(total))
            object.__setattr__(self, "per_round", False)

    def in_one_round(self) -> Self:
        """Return these rules for a single round, with all that concerns later rounds reset."""
        switched_off = dict.fromkeys(("equal_weights", *AUTHORS_RULES), False)
        return replace(self, rounds=1, first_share=None, jitter=0, **switched_off)

    def level(self, round: int, pixels: int | None = None) -> Fraction:
        """Return the share of the pixels scheduled up to and including a round, counted from 1.

        Under `max_bits` it depends on the image's number of `pixels`.
        """
        return level_of(self, self._share(1 if self.same_level else round), pixels)

    def levels(self, pixels: int | None = None) -> list[float]:
        """Return the level of every round."""
        return [float(self.level(round, pixels)) for round in range(1, self.rounds + 1)]

    def ceiling(self, round: int, pixels: int) -> int:
        """Return the most that may be spent up to a round's drawing, in the budget's unit."""
        return ceiling_of(self, self._share(round), pixels)

    def box_cost(self, size: tuple[int, int]) -> int:
        """Return what a box costs on a canvas of (height, width), in the budget's unit."""
        if self.free_boxes:
            return 0
        return box_bits(size) if self.max_bits else BOX_COST

    def second_round_budget(self, pixels: int) -> int:
        """Return the second round's own part of the budget, which pays for the first request."""
        return self.ceiling(2, pixels) - self.ceiling(1, pixels)

    @property
    def unit(self) -> str:
        """The unit of its budget: "pixel" or "bit"."""
        return "bit" if self.max_bits else "pixel"

    @property
    def limit(self) -> str:
        """The budget in pixels or in bits, worded for use in an error message."""
        return f"{self.max_bits} bits" if self.max_bits else f"budget {self.budget}"

    def _share(self, round: int) -> Fraction:
        """Return the share of the budget that is scheduled up to and including a round."""
        if round == self.rounds:
            return Fraction(1)
        first = Fraction(str(self.first_share or Fraction(1, self.rounds)))
        return first + (1 - first) * Fraction(round - 1, self.rounds - 1)


def _is_share(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 < value <= 1
