"""The referential game's rules, and presets for three published games."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, get_args

from isqa_bench_registry.errors import InputError

Match = Literal["original", "same", "different"]
Distractors = Literal["random", "close", "far"]

_RANGES = {"candidates": (2, 1000), "strokes": (1, 1000), "rounds": (1, 100), "shift": (0, 1000)}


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
        binary: Whether all ink arrives black.
        shift: The most pixels by which the whole sketch arrives moved, on each axis.
    """

    candidates: int = 20
    match: Match = "original"
    distractors: Distractors = "random"
    context: bool = False
    strokes: int = 20
    rounds: int = 1
    discount: float = 0.85
    budget: float = 0.02
    binary: bool = False
    shift: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if type(value := getattr(self, name)) is not int or not low <= value <= high:
                raise InputError(
                    f"rules.{name} must be a whole number from {low} to {high}, not {value}."
                )
        for name in ("discount", "budget"):
            if not isinstance(value := getattr(self, name), int | float) or not 0 < value <= 1:
                raise InputError(f"rules.{name} {value} is outside (0, 1].")
        for name, kind in (("match", Match), ("distractors", Distractors)):
            if (value := getattr(self, name)) not in (known := get_args(kind)):
                raise InputError(f"rules.{name} must be one of {', '.join(known)}, not {value}.")

    def level(self, round: int) -> Fraction:
        """Return the share of the pixels scheduled up to and including a round, counted from 1."""
        return Fraction(str(self.budget)) * round / self.rounds

    def ceiling(self, round: int, pixels: int) -> int:
        """Return the most pixels that may be sent up to a round, on a picture of `pixels`."""
        return math.floor(self.level(round) * pixels)


PRESETS: dict[str, dict[str, object]] = {
    "mihai-hare": {"candidates": 100, "strokes": 20},
    "mihai-hare-same": {"candidates": 10, "match": "same", "strokes": 20},
    "mihai-hare-different": {"candidates": 10, "match": "different", "strokes": 20},
    "qiu": {"candidates": 3, "match": "different", "strokes": 5, "rounds": 7, "discount": 0.85},
    "fan-close": {"candidates": 4, "match": "same", "distractors": "close", "context": True},
    "fan-far": {"candidates": 4, "match": "same", "distractors": "far", "context": True},
}
