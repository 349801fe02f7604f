"""The terms of a game, and how long each action takes."""

from dataclasses import dataclass

from isqa_bench_registry.errors import InputError

SIZE = 256  # the canvas's side, in pixels
TICK = 0.5  # seconds, of a wait
LEAST_STROKE, LEAST_GUESS = 0.3, 3.0
KEYS_A_SECOND = 5
SECONDS = {"erase": 1.0, "highlight": 1.0, "up": 0.5, "down": 0.5, "?": 0.5}
MOST_POINTS, MOST_CHARACTERS = 5000, 100

_LONGEST = 3600


@dataclass(frozen=True, kw_only=True)
class Rules:
    """`pen` is the speed, in pixels a second, of a stroke that has no times of its own.

    With `turns`, one seat acts at a time: the drawer for `turn_seconds`, or until it waits, and
    then the guesser once.
    """

    seconds: float = 120
    pen: float = 250
    turns: bool = False
    turn_seconds: float = 10

    def __post_init__(self) -> None:
        for key in ("seconds", "pen", "turn_seconds"):
            value = getattr(self, key)
            if type(value) not in (int, float) or not 0 < value <= _LONGEST:
                raise InputError(
                    f"rules.{key} must be above 0 and at most {_LONGEST}, not {value}."
                )
        if not isinstance(self.turns, bool):
            raise InputError(f"rules.turns must be true or false, not {self.turns}.")
