"""What a report's figures have along x, and its tables across: the budget, or a swept setting."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from math import isfinite

from isqa_bench.interfaces.game import AnyGame
from isqa_bench_registry.errors import InputError

from .scored import Scored

_LOG_RANGE = 10  # positive values that span so many times their least are set on a log scale


class Axis:
    """`name` is None for a game that ranks over none. `ticks` has each position's text."""

    def __init__(self, game: AnyGame, runs: Sequence[Scored], wanted: str | None) -> None:
        self.name = _named(game, runs, wanted) if wanted else game.ranking.axis
        self.is_usual = self.name == game.ranking.axis
        self.label = (self.is_usual and game.ranking.axis_label) or self.name or ""
        texts = {run.setting(self.name) for run in runs} - {""} if self.name else {"0"}
        self.numeric = all(_number(each) is not None for each in texts)
        self._places = {text: _number(text) or 0 for text in texts}
        if not self.numeric:
            self._places = {text: place for place, text in enumerate(sorted(texts))}
        self.ticks = {place: text for text, place in sorted(self._places.items())}
        least, most = min(self.ticks), max(self.ticks)
        self.is_log = self.numeric and least > 0 and (self.is_usual or most >= _LOG_RANGE * least)

    def placed(self, run: Scored) -> list[Scored]:
        """A run that has no such setting, as a baseline may not, stands at every position."""
        text = run.setting(self.name) if self.name else "0"
        copies = []
        for position in [self._places[text]] if text else self.ticks:
            copies.append(copy(run))
            copies[-1].axis, copies[-1].position = self.name, position
        return copies

    def at(self, position: float) -> dict[str, float | str]:
        """For a row of a CSV file."""
        return {self.name: position if self.numeric else self.ticks[position]} if self.name else {}


def settings_named(game: AnyGame, runs: Sequence[Scored], wanted: str) -> list[str]:
    """A setting goes by its key, by its last part, or by its player's name and that."""
    for run in runs:
        for place in (each for each in run.places if wanted.startswith(f"{run.result[each]}.")):
            wanted = f"{place}.{wanted.partition('.')[2]}"
    keys = _settings(game, runs)
    return [wanted] if wanted in keys else [e for e in keys if e.endswith(f".{wanted}")]


def _settings(game: AnyGame, runs: Sequence[Scored]) -> list[str]:
    flags = [each.name for each in game.declaration.flags]
    return [*flags, *sorted({key for run in runs for key in run.result["params"]})]


def _named(game: AnyGame, runs: Sequence[Scored], wanted: str) -> str:
    if len(fitting := settings_named(game, runs, wanted)) != 1:
        known = ", ".join(fitting or _settings(game, runs)) or "none"
        raise InputError(f"--x {wanted} is not one setting of these runs. They have: {known}.")
    return fitting[0]


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if isfinite(value := float(text)):
            return int(text) if text.isdecimal() else value
    return None
