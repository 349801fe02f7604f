"""What a seat sees."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .events import History
from .rules import SIZE, Rules


@dataclass(frozen=True, kw_only=True, eq=False)
class View(History):
    """The game so far, with a stroke in progress as far as it has come.

    Only the drawer has the `word`. `words` is the whole list, with each word's part of speech.
    `memory` and `rng` are this player's own, for this game. A decider in the guesser's seat gets
    `confidence()`, from 0 to 1, if the guesser has one.
    """

    role: str
    time: float
    rules: Rules
    word: str | None
    words: Mapping[str, str]
    memory: dict[str, Any]
    rng: random.Random
    size: int = SIZE
    confidence: Callable[[], float] | None = None
