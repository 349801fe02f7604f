"""The terms of one game, and those of three published games."""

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
    """docs/referential.md describes each.

    `strokes` is for each round. `budget` is for a sender of pixels, and is the total over all
    rounds as a share of the picture's pixels.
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
        for name, (least, most) in _RANGES.items():
            if type(value := getattr(self, name)) is not int or not least <= value <= most:
                raise InputError(
                    f"rules.{name} must be a whole number from {least} to {most}, not {value}."
                )
        for name in ("discount", "budget"):
            if not isinstance(value := getattr(self, name), int | float) or not 0 < value <= 1:
                raise InputError(f"rules.{name} {value} is outside (0, 1].")
        for name, kind in (("match", Match), ("distractors", Distractors)):
            if (value := getattr(self, name)) not in (known := get_args(kind)):
                raise InputError(f"rules.{name} must be one of {', '.join(known)}, not {value}.")

    def level(self, round: int) -> Fraction:
        """The share of the pixels scheduled up to and including a round, counted from 1."""
        return Fraction(str(self.budget)) * round / self.rounds

    def ceiling(self, round: int, pixels: int) -> int:
        """The most pixels that may have been sent by the end of a round."""
        return math.floor(self.level(round) * pixels)


PRESETS: dict[str, dict[str, object]] = {
    "mihai-hare": {"candidates": 100, "strokes": 20},
    "mihai-hare-same": {"candidates": 10, "match": "same", "strokes": 20},
    "mihai-hare-different": {"candidates": 10, "match": "different", "strokes": 20},
    "qiu": {"candidates": 3, "match": "different", "strokes": 5, "rounds": 7, "discount": 0.85},
    "fan-close": {"candidates": 4, "match": "same", "distractors": "close", "context": True},
    "fan-far": {"candidates": 4, "match": "same", "distractors": "far", "context": True},
}
