"""Pictionary as the runner sees it: its combinations, its data and its table."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, IsqaError

from ..runner import combination, plan
from ..runner.choices import Choice, Settings
from ..runner.keys import make_key
from ..runner.metrics import suite_metrics
from ..runner.picks import pick
from ..runner.sources import files_digest, kit_digest
from ..runner.spec import Spec
from ..store.chunks import Record
from .game import clock, rules
from .game.episode import Episode, from_record, to_record
from .game.referee import Game
from .game.rules import Rules
from .game.words import Word

NAME = "pictionary"
ROLES = ("drawer", "guesser", "decider")
METRICS = ("wr", "wr@1", "wr@3", "wr@5", "swr", "seconds", "aao")

_TURN_BASED = "turn-based"  # provided by a player that can play in no other way
_GAMES_AT_ONCE = 4  # they are played one by one, and stored together


@dataclass(frozen=True, eq=False)
class Combination(combination.Combination):
    rules: Rules  # type: ignore[assignment]

    marked = ("control", "knows-list", "human")
    oracle = False

    @staticmethod
    @cache
    def referee() -> str:
        own = files_digest(Path(__file__).with_name("game").glob("*.py"))
        return make_key({"game": own, "kit": kit_digest()})

    @staticmethod
    def table(work: Any, players: Mapping[Choice, Any], device: object, seed: int) -> "Table":
        return Table(work.content, players, seed)

    @property
    def terms(self) -> dict[str, Any]:
        return {"game": NAME, "rules": {"version": rules.VERSION, **asdict(self.rules)}}

    @property
    def changed_rules(self) -> dict[str, Any]:
        usual = asdict(Rules())
        return {key: value for key, value in asdict(self.rules).items() if value != usual[key]}

    @property
    def columns(self) -> dict[str, Any]:
        return {"shared": self.shared}

    @property
    def label(self) -> list[str]:
        return ["turns"] * self.rules.turns

    @property
    def shared(self) -> list[str]:
        """What the drawer and the guesser have in common, which can make a private code."""
        drawer, guesser = (_assets(self.players[role]) for role in ROLES[:2])
        return sorted({drawer[key] for key in drawer.keys() & guesser.keys()})


def _assets(choice: Choice) -> dict[str, str]:
    """Its declared assets, its models and the files that it names, each with a name to show."""
    component = choice.component
    names = [*component.defaults.get("assets", ()), *map(choice.params.get, component.downloads)]
    found = {str(name): str(name) for name in names if name}
    for value in choice.params.values():
        if isinstance(value, str | Path) and value and os.path.exists(os.path.expanduser(value)):
            found.pop(str(value), None)
            path = Path(value).expanduser().resolve()
            found[str(path)] = f"the files {path.name}"
    if component.weights:
        found[component.weights.sha256] = f"the weights {component.weights.sha256[:8]}"
    return found


def make_plan(spec: Spec, chosen: Choice, settings: Settings) -> plan.Plan:
    suite = chosen.component
    plan.refuse_options(spec, suite, "senders", "receivers", "feedbacks", "budgets", "rounds")
    seats = []
    for role in ROLES:
        wanted = getattr(spec, f"{role}s") or plan.suite_default(suite, role)
        seats.append(
            [
                c
                for each in pick(role, wanted, spec.long_lived)
                for c in settings.choices(each, role)
            ]
        )
    all_rules = [*settings.rules(Rules(), [each.name for each in fields(Rules)])]
    metrics, fallbacks = referring_metrics(spec, suite, settings)
    settings.refuse_leftovers()
    combinations, skipped = [], []
    for team in product(*seats):
        if reason := plan.obstacle(suite, team) or next((c.unset for c in team if c.unset), None):
            skipped.append(reason)
            continue
        turns = any(_TURN_BASED in each.component.provides for each in team)
        fitted = dict.fromkeys(replace(each, turns=each.turns or turns) for each in all_rules)
        combinations += [Combination(dict(zip(ROLES, team, strict=True)), each) for each in fitted]
    skipped = list(dict.fromkeys(skipped))
    if not combinations:
        raise InputError(" ".join(skipped))
    limit = spec.limit or suite.defaults.get("limit")
    return plan.Plan(chosen, limit, list(combinations), metrics, fallbacks, skipped)


def referring_metrics(
    spec: Spec, suite: Component, settings: Settings
) -> tuple[list[Choice], dict[str, Choice]]:
    """The suite's metrics and their fallbacks, with the spec's reference."""
    metrics, fallbacks = suite_metrics(spec, suite, settings)
    return [_referring(each, spec.reference) for each in metrics], {
        name: _referring(each, spec.reference) for name, each in fallbacks.items()
    }


def _referring(metric: Choice, reference: Path | None) -> Choice:
    """A metric that takes a reference and gets none will load no model."""
    if reference and not reference.exists():
        raise InputError(f"--reference {reference}: no such file or folder.")
    if metric.params.get("reference", ...) is not None:
        return metric
    if reference:
        return metric.with_settings({"reference": str(reference)})
    return replace(metric, component=replace(metric.component, downloads={}))


class Data:
    """A suite of words, opened for one command."""

    def __init__(self, suite: Any, limit: int | None, name: str) -> None:
        self.suite = suite
        self.samples: list[Word] = list(suite.samples(limit))
        if not self.samples:
            raise InputError(f"{name}: there is no word to play.")
        if len({word.id for word in self.samples}) < len(self.samples):
            raise InputError(f"{name}: the suite gives two games the same id.")
        self.notes = list(getattr(suite, "notes", ()))

    def episode(self, record: Record) -> Episode:
        return from_record(record)

    def preview(self, words: Iterable[str], combinations: object) -> tuple[list[str]]:
        return (list(words),)

    def loading(self, batches: Iterable[list[Word]]) -> Iterator[tuple[list[Word], list[str], Any]]:
        for batch in batches:
            for start in range(0, len(batch), _GAMES_AT_ONCE):
                yield batch[start : start + _GAMES_AT_ONCE], [], dict(self.suite.words)


class Table:
    def __init__(self, words: Mapping[str, str], players: Mapping[Choice, Any], seed: int) -> None:
        self._words, self._players, self._seed = words, players, seed

    def records(self, combination: Combination, words: Sequence[Word]) -> list[Record]:
        return [to_record(self.play(combination, word)) for word in words]

    def play(self, combination: Combination, word: Word) -> Episode:
        import torch

        game = Game(combination.rules, word, self._words, self._seed)
        with torch.no_grad():
            clock.play(game, *seated(game, combination.players, self._players))
        return game.episode()


def seated(
    game: Game, choices: Mapping[str, Choice], loaded: Mapping[Choice, Any]
) -> tuple[dict[str, Any], dict[str, str], clock.Call]:
    """The players and their names by role, and what calls one and blames it for what it raises."""
    from ..runner.devices import is_out_of_memory

    players = {role: loaded[choice] for role, choice in choices.items()}
    blamed = []

    def call(role: str, method: str, view: Any) -> Any:
        try:
            return getattr(players[role], method)(view)
        except (Exception, SystemExit) as error:
            if error in blamed or is_out_of_memory(error):  # a decider passes the guesser's on
                raise
            cause = describe_at(error, choices[role].component)
            verb = "failed:" if isinstance(error, IsqaError) else "raised"
            blamed.append(game.blame(f"{role} {choices[role].name}", f"{verb} {cause}"))
            raise blamed[-1] from error

    return players, {role: each.name for role, each in choices.items()}, call
