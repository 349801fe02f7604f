"""`isqa-bench check`, for Pictionary's players, metrics and suites."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from isqa_bench_registry.errors import IsqaError, Unavailable

from ..games.isqa.samples import Source
from ..runner.choices import Choice
from ..runner.data import open_suite
from ..runner.loading import keeping_modes, load_player
from ..runner.picks import pick_one
from ..runner.scoring import plain_row
from ..testing.verdicts import NOT_REACHED, PASSED, Failed, Skipped, Verdicts, verdict_of
from .game.episode import Episode, to_record
from .game.moves import Guess, Stroke, Thumb
from .game.rules import Rules
from .game.views import View
from .game.words import Word
from .running import ROLES, Combination, Data, Table

_LIST = {"sun": "noun", "run": "verb", "happy": "adjective", "cat": "noun"}
_WORDS = [Word(id=word, text=word, pos=pos) for word, pos in _LIST.items()][:2]
_RULES = Rules(seconds=24)


class _Partner:
    """It takes the other seats: it draws a square, guesses wrong, and is always ready."""

    def __init__(self, silent: bool) -> None:
        self._silent = silent

    def act(self, view: View) -> Stroke | None:
        square = [(40, 40), (200, 40), (200, 200), (40, 200), (40, 40)]
        return None if self._silent or view.marks else Stroke(square)

    def react(self, view: View) -> Thumb | None:
        return None if self._silent else Thumb(up=len(view.guesses) % 2 == 0)

    def guess(self, view: View) -> Guess | None:
        return (
            None
            if self._silent
            else Guess(("moon", "Zebra!", "\N{SNOWMAN}")[len(view.guesses) % 3])
        )

    def confidence(self, view: View) -> float:
        return 0.6 * bool(view.marks)

    def decide(self, view: View) -> str:
        if view.role == "guesser":
            return "act" if view.time >= 3 + 6 * len(view.guesses) else "wait"
        answered, view.memory["answered"] = view.memory.get("answered", 0), len(view.guesses)
        return "feedback" if len(view.guesses) > answered else "act"


def check(choice: Choice, source: Source, device: torch.device) -> Verdicts:
    kind = choice.component.kind
    with keeping_modes([choice]):
        checks = _of_suite(choice, source) if kind == "dataset" else _of_player(choice, device)
        verdicts = {"runs": verdict_of(checks.pop("runs"), choice.component)}
        reached = verdicts["runs"] == PASSED
        later = NOT_REACHED if verdicts["runs"].startswith("failed") else verdicts["runs"]
        for name, each in checks.items():
            verdicts[name] = verdict_of(each, choice.component) if reached else later
    return verdicts


def _of_player(choice: Choice, device: torch.device) -> dict[str, Callable[[], object]]:
    """A metric is checked likewise, on its partners' games."""
    kind, subject = choice.component.kind, load_player(choice, device)
    first: list[Any] = []

    def results(instance: Any, words: Sequence[Word], silent: bool = False) -> list[Any]:
        try:
            episodes = _games(choice, instance, words, silent)
            if kind == "metric":
                rows = zip(instance.measure(episodes), episodes, strict=True)
                return [plain_row(row, each.sample.id) for row, each in rows]
        except Unavailable as error:
            raise Skipped(str(error)) from error
        except IsqaError as error:
            raise Failed(str(error)) from error
        acted = any(kind in ("decider", each.role) for game in episodes for each in game.events)
        if not (acted or silent or len(words) == 1):
            raise Failed(f"it never acted in {len(words)} games of {_RULES.seconds} s")
        return [to_record(each).digest() for each in episodes]

    def seeded(seed: int, instance: Any, words: Sequence[Word]) -> list[Any]:
        states = random.getstate(), np.random.get_state()
        try:
            with torch.random.fork_rng(devices=[]):
                for sow in (random.seed, np.random.seed, torch.default_generator.manual_seed):
                    sow(seed)
                return results(instance, words)
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])

    def seeds() -> None:
        if seeded(1, load_player(choice, device), _WORDS) != first:
            raise Failed("its games depend on a global random generator: use view.rng")

    def earlier() -> None:
        if seeded(0, subject, _WORDS) != first:
            raise Failed("its games depend on those before: keep a game's data in view.memory")

    return {
        "runs": lambda: first.extend(seeded(0, subject, _WORDS)),
        "seeds": seeds,
        "earlier episodes": earlier,
        "blank input": lambda: results(subject, _WORDS[:1], silent=True),
    }


def _games(choice: Choice, instance: Any, words: Sequence[Word], silent: bool) -> list[Episode]:
    partner = _Partner(silent)
    seats = {
        r: choice if r == choice.component.kind else pick_one(r, {"partner": partner})
        for r in ROLES
    }
    players = {each: instance if each is choice else partner for each in seats.values()}
    return [Table(_LIST, players, 0).play(Combination(seats, _RULES), word) for word in words]


def _of_suite(choice: Choice, source: Source) -> dict[str, Callable[[], object]]:
    def opened(limit: int) -> tuple[str, list[Word]]:
        data = Data(open_suite(choice, source), limit, choice.name)
        if not all(
            isinstance(each, Word) and each.text in data.suite.words for each in data.samples
        ):
            raise Failed("a sample is not a Word among its `words`")
        return data.suite.digest, data.samples

    def seeds() -> None:
        if opened(8) != opened(8):
            raise Failed("it differs when opened again")

    def limit() -> None:
        (digest, few), (same, more) = opened(2), opened(8)
        if (digest, few) != (same, more[: len(few)]):
            raise Failed("its order or its digest changes with the limit")

    return {"runs": lambda: opened(8), "seeds": seeds, "limit": limit}
