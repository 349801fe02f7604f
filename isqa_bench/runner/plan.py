"""From a spec to its combinations, by declarations and the suite: no player is imported."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError

from ..interfaces.dataset import Dataset
from ..interfaces.game import AnyGame, Skip
from ..interfaces.loading import game_of
from .choices import Choice, Settings
from .combination import Combination, team_of
from .lineups import lineups, obstacle
from .metrics import Metrics, suite_metrics
from .picks import pick_one
from .rules import all_rules
from .spec import Spec
from .suites import open_dataset, open_suite

Opener = Callable[[Spec, Choice], Dataset[Any]]


@dataclass(frozen=True)
class Plan:
    """`skipped` says why the combinations that were asked for, and are not here, cannot play.

    `baselines` holds, for some of the combinations, the one to set it against.
    """

    suite: Choice
    combinations: list[Combination]
    metrics: Metrics
    skipped: Sequence[str] = ()
    baselines: Mapping[Combination, Combination] = field(default_factory=dict)

    @property
    def game(self) -> AnyGame:
        return game_of(self.suite.component)


def make_plan(spec: Spec, opener: Opener | None = None) -> tuple[Plan, Dataset[Any]]:
    """The suite is opened only once the command is found good."""
    draft = _Draft(spec)
    if opener:
        data = opener(spec, draft.suite)
        return draft.fitted(data), data
    suite = open_suite(draft.suite, spec.source)
    notes = draft.take_defaults(getattr(suite, "flags", {}))
    data = open_dataset(spec, draft.suite, suite).under(draft.rules)
    data.notes += notes
    return draft.fitted(data), data


def plan_without_data(spec: Spec) -> Plan:
    return _Draft(spec).fitted(None)


class _Draft:
    """The teams and the rules that a spec asks for."""

    def __init__(self, spec: Spec) -> None:
        self._spec, settings = spec, Settings(spec.settings)
        self.suite = settings.single(pick_one("dataset", spec.suite, spec.long_lived), "suite")
        suite = self.suite.component
        self._game = game = game_of(suite)
        _refuse_other_games_options(spec, suite, game.declaration)
        self._teams: list[Mapping[str, Choice]] = []
        self._skipped: list[str] = []
        for lineup, variants in lineups(spec, suite, game.declaration, settings):
            unset = (choice.unset for team in variants for choice in team.values())
            if reason := obstacle(suite, [*lineup.values()]) or next(filter(None, unset), None):
                self._skipped.append(reason)
            else:
                self._teams += variants
        self.rules = list(all_rules(spec, suite, game, settings))
        self._metrics = suite_metrics(spec, suite, settings)
        settings.refuse_leftovers()
        if not self._teams:
            raise InputError(" ".join(dict.fromkeys(self._skipped)))

    def take_defaults(self, flags: Mapping[str, float]) -> list[str]:
        """Give each flag that the command leaves open the value that suits the data, and say so."""
        spec, notes = self._spec, []
        for name, value in flags.items():
            if not (
                spec.flags.get(name) or spec.settings.keys() & {f"rules.{name}", "rules.preset"}
            ):
                self.rules = [replace(each, **{name: value}) for each in self.rules]
                notes.append(
                    f"So that this little data gives enough {self._game.wording.units} for an "
                    f"interval, --{name} defaults to {value}."
                )
        return notes

    def fitted(self, data: Dataset[Any] | None) -> Plan:
        combinations, skipped = [], list(self._skipped)
        for players in self._teams:
            fitted = []
            for rules in self.rules:
                try:
                    own = self._game.fit(rules, team_of(players), data)
                    if own not in fitted:
                        fitted.append(own)
                except Skip as reason:
                    skipped.append(str(reason))
            combinations += [Combination(self._game, players, rules) for rules in fitted]
        skipped = list(dict.fromkeys(skipped))
        if not combinations:
            raise InputError(" ".join(skipped))
        return Plan(self.suite, combinations, self._metrics, skipped)


def _refuse_other_games_options(spec: Spec, suite: Component, game: Component) -> None:
    own = {*(seat.kind for seat in game.seats if seat.plays), *(flag.name for flag in game.flags)}
    for name, given in {**spec.players, **spec.flags}.items():
        if given and name not in own:
            raise InputError(
                f"--{name} is not for the suite {suite.name}, whose game is {game.name}. Choose "
                "another with --suite. A suite of your own names its game in `defaults`."
            )
