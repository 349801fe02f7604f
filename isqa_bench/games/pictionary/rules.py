"""Pictionary's rules: the ones that a run can set, and the fixed limits and durations of moves."""

from dataclasses import dataclass

from isqa_bench_registry.errors import InputError

ROLES = ("drawer", "guesser")

CANVAS_SIZE = 256  # pixels a side
PEN_WIDTH = 3  # pixels
MAX_STROKE_POINTS = 5000
MAX_TEXT_LENGTH = 100  # characters, in a guess

WAIT_SECONDS = 0.5
MIN_STROKE_SECONDS = 0.3
MIN_GUESS_SECONDS = 3.0
KEYS_PER_SECOND = 5  # the typing speed, which sets the duration of a long guess
MOVE_SECONDS = {"erase": 1.0, "highlight": 1.0, "up": 0.5, "down": 0.5, "?": 0.5}

_MAX_RULE_VALUE = 3600


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The rules that `--set rules.NAME=VALUE` can change.

    Attributes:
        seconds: The time limit of an episode.
        pen: The speed, in pixels a second, of a stroke that has no times of its own.
        turns: Whether one seat acts at a time: the drawer, and then the guesser once.
        turn_seconds: How long the drawer's turn lasts, unless the drawer ends it by waiting.
    """

    seconds: float = 120
    pen: float = 250
    turns: bool = False
    turn_seconds: float = 10

    def __post_init__(self) -> None:
        for key in ("seconds", "pen", "turn_seconds"):
            value = getattr(self, key)
            if type(value) not in (int, float) or not 0 < value <= _MAX_RULE_VALUE:
                raise InputError(
                    f"rules.{key} must be above 0 and at most {_MAX_RULE_VALUE}, not {value}."
                )
        if not isinstance(self.turns, bool):
            raise InputError(f"rules.turns must be true or false, not {self.turns}.")
