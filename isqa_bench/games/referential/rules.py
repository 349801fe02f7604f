"""The referential game's rules, and presets for three published games."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, get_args

from isqa_bench.channel.rules import OPTIONAL, ceiling_of, check_channel_rules, level_of
from isqa_bench_registry.errors import InputError

Match = Literal["original", "same", "different"]
Distractors = Literal["random", "close", "far"]

_RANGES = {"candidates": (2, 1000), "strokes": (1, 1000), "rounds": (1, 100), "shift": (0, 1000)}
_MOST_REPETITIONS = 50


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The rules of one episode of the referential game.

    Attributes:
        candidates: How many pictures the picker chooses among.
        match: Which candidate is right. `original`: the sender's picture, among any others. `same`:
            that picture, among other classes. `different`: another picture of its class.
        distractors: Whether the wrong candidates are `random`, `close` (of the target's group of
            classes) or `far` (each of another group).
        context: Whether the sender sees the wrong candidates too.
        strokes: How many strokes may be drawn in each round.
        rounds: The most rounds that are played. After each, the picker picks or waits.
        discount: The factor on the reward for each round that the picker waits.
        budget: For a sender of pixels, the total over all rounds as a share of the pixels.
        max_bits: The total over all rounds in bits. With it, `strokes` and `budget` are None.
        binary: Whether all ink arrives black.
        shift: The most pixels by which the whole sketch arrives moved, on each axis.
        noise: From 0 to 1. That share of the pixels is dropped, and as many are added at random.
            A stroke's points are jittered instead.
        repetitions: On a suite of repeated reference, how often a pair meets each target.
        swap: Whether a picker with no memory takes over before the last repetition.
        stroke_cost: What each stroke takes off the reward.
    """

    candidates: int = 20
    match: Match = "original"
    distractors: Distractors = "random"
    context: bool = False
    strokes: int | None = 20
    rounds: int = 1
    discount: float = 0.85
    budget: float | None = 0.02
    max_bits: int | None = field(default=None, metadata=OPTIONAL)
    binary: bool = False
    shift: int = 0
    noise: float = field(default=0.0, metadata=OPTIONAL)
    repetitions: int | None = field(default=None, metadata=OPTIONAL)
    swap: bool = field(default=False, metadata=OPTIONAL)
    stroke_cost: float | None = field(default=None, metadata=OPTIONAL)

    def __post_init__(self) -> None:
        replaced = ("strokes", "budget") if self.max_bits is not None else ()
        for name in replaced:
            object.__setattr__(self, name, None)
        check_channel_rules(self)
        for name, (low, high) in _RANGES.items():
            if name in replaced:
                continue
            if type(value := getattr(self, name)) is not int or not low <= value <= high:
                raise InputError(
                    f"rules.{name} must be a whole number from {low} to {high}, not {value}."
                )
        for name in ("discount",) if replaced else ("discount", "budget"):
            if not isinstance(value := getattr(self, name), int | float) or not 0 < value <= 1:
                raise InputError(f"rules.{name} {value} is outside (0, 1].")
        for name, kind in (("match", Match), ("distractors", Distractors)):
            if (value := getattr(self, name)) not in (known := get_args(kind)):
                raise InputError(f"rules.{name} must be one of {', '.join(known)}, not {value}.")
        self._check_repeated_reference()

    def _check_repeated_reference(self) -> None:
        count, cost = self.repetitions, self.stroke_cost
        if count is not None and not (type(count) is int and 2 <= count <= _MOST_REPETITIONS):
            raise InputError(
                f"rules.repetitions must be a whole number from 2 to {_MOST_REPETITIONS}, not "
                f"{count}."
            )
        if cost is not None and not (type(cost) in (int, float) and 0 <= cost <= 1):
            raise InputError(f"rules.stroke_cost must be from 0 to 1, not {cost}.")

    def level(self, round: int, pixels: int | None = None) -> Fraction:
        """Return the share of the pixels scheduled up to and including a round, counted from 1.

        Under `max_bits` it depends on the picture's number of `pixels`.
        """
        return level_of(self, Fraction(round, self.rounds), pixels)

    def ceiling(self, round: int, pixels: int) -> int:
        """Return the most that may be sent up to a round, in pixels or under `max_bits` in bits."""
        return ceiling_of(self, Fraction(round, self.rounds), pixels)


PRESETS: dict[str, dict[str, object]] = {
    "mihai-hare": {"candidates": 100, "strokes": 20},
    "mihai-hare-same": {"candidates": 10, "match": "same", "strokes": 20},
    "mihai-hare-different": {"candidates": 10, "match": "different", "strokes": 20},
    "qiu": {"candidates": 3, "match": "different", "strokes": 5, "rounds": 7, "discount": 0.85},
    "fan-close": {"candidates": 4, "match": "same", "distractors": "close", "context": True},
    "fan-far": {"candidates": 4, "match": "same", "distractors": "far", "context": True},
}
