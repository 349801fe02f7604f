"""Step 2: from a spec to the combinations of teams and rules that it asks for.

Planning reads declarations and opens the suite. It imports no agent, so bad input fails quickly.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from itertools import product
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, Skip, unknown

from ..interfaces.game import AnyGame
from ..interfaces.loading import game_of
from ..interfaces.suite import Dataset, Item
from .choices import Choice, Settings, pick_one
from .language_models import declared_prices, left_out_of_all
from .metrics import Metrics, suite_metrics
from .options import Spec
from .suites import open_dataset, open_suite
from .teams import (
    Agents,
    Combination,
    alternatives_in_use,
    incompatibility,
    requested_teams,
    suite_default,
    suite_under,
    team_of,
)


@dataclass(frozen=True)
class Plan:
    """Everything that a command will play and measure.

    Attributes:
        skipped: Why each combination that was asked for and is not here cannot be played.
        baselines: For some combinations, the combination to compare it with.
    """

    suite: Choice
    combinations: list[Combination]
    metrics: Metrics
    skipped: Sequence[str] = ()
    baselines: Mapping[Combination, Combination] = field(default_factory=dict)

    @property
    def game(self) -> AnyGame:
        return game_of(self.suite.component)


def make_plan(
    spec: Spec, opener: Callable[[Spec, Choice], Dataset[Any]] | None = None
) -> tuple[Plan, Dataset[Any]]:
    """Check a spec, open its data, and return the plan with the data.

    `opener` replaces the usual way of opening the suite.
    """
    request = _resolve_request(spec)
    if opener:
        data = opener(spec, request.suite)
    else:
        suite = open_suite(request.suite, spec.source)
        request, notes = _apply_data_defaults(request, spec, getattr(suite, "flags", {}))
        data = open_dataset(spec, request.suite, suite).under(request.rules)
        data.notes += notes
    return _combine(request, data), data


def plan_without_data(spec: Spec) -> Plan:
    """Return the plan from declarations alone, without opening the suite."""
    return _combine(_resolve_request(spec), None)


@dataclass(frozen=True)
class _Request:
    """A spec whose names are resolved, before its teams are combined with its rules."""

    suite: Choice
    game: AnyGame
    teams: list[Agents]
    rules: list[Any]
    metrics: Metrics
    skipped: list[str]


def _resolve_request(spec: Spec) -> _Request:
    settings = Settings(spec.settings)
    choice = settings.single(pick_one("dataset", spec.suite, spec.long_lived), "suite")
    suite, game = choice.component, game_of(choice.component)
    _refuse_other_games_options(spec, suite, game.declaration)
    rules = list(all_rules(spec, suite, game, settings))
    suite, teams, skipped = suite_under(suite, rules[0]), list[Agents](), []
    for team in requested_teams(spec, suite, game.declaration, settings):
        if reason := _why_skipped(suite, list(team.values())):
            skipped.append(reason)
        else:
            declared_prices(team.values(), required=spec.max_usd is not None)
            teams.append(team)
    added = [name for flag in alternatives_in_use(game, rules[0]) for name in flag.metrics]
    metrics = suite_metrics(spec, suite, settings, added)
    settings.refuse_unknown_keys()
    for metric in metrics.wanted:
        declared_prices([metric], required=spec.max_usd is not None)
    if not teams:
        raise InputError(" ".join(dict.fromkeys(skipped)))
    return _Request(choice, game, teams, rules, metrics, skipped)


def _why_skipped(suite: Component, agents: Sequence[Choice]) -> str | None:
    reasons = [*map(left_out_of_all, agents), incompatibility(suite, agents)]
    return next(filter(None, [*reasons, *(agent.unset for agent in agents)]), None)


def _refuse_other_games_options(spec: Spec, suite: Component, game: Component) -> None:
    valid = {*(seat.kind for seat in game.seats if seat.plays), *(flag.name for flag in game.flags)}
    for name, values in {**spec.agents, **spec.flags}.items():
        if values and name not in valid:
            raise InputError(
                f"--{name.replace('_', '-')} is not for the suite {suite.name}, whose game is "
                f"{game.name}. Choose another with --suite. A suite of your own names its game in "
                "`defaults`."
            )


def _apply_data_defaults(
    request: _Request, spec: Spec, flags: Mapping[str, float]
) -> tuple[_Request, list[str]]:
    """Give each flag that the command leaves open the value that suits the data, with a note."""
    rules, notes = request.rules, []
    for name, value in flags.items():
        if not (spec.flags.get(name) or spec.settings.keys() & {f"rules.{name}", "rules.preset"}):
            rules = [replace(variant, **{name: value}) for variant in rules]
            notes.append(
                f"So that this little data gives enough {request.game.wording.units} for an "
                f"interval, --{name} defaults to {value}."
            )
    return replace(request, rules=rules), notes


def _combine(request: _Request, data: Dataset[Item] | None) -> Plan:
    """Pair every team with every set of rules. The game's `fit` may adjust or skip a pair."""
    combinations, skipped = [], list(request.skipped)
    for team in request.teams:
        distinct_rules = []
        for rules in request.rules:
            try:
                fitted = request.game.fit(rules, team_of(team), data)
            except Skip as reason:
                skipped.append(str(reason))
                continue
            if fitted not in distinct_rules:
                distinct_rules.append(fitted)
        combinations += [Combination(request.game, team, rules) for rules in distinct_rules]
    skipped = list(dict.fromkeys(skipped))
    if not combinations:
        raise InputError(" ".join(skipped))
    return Plan(request.suite, combinations, request.metrics, skipped)


def all_rules(spec: Spec, suite: Component, game: AnyGame, settings: Settings) -> Iterator[Any]:
    """Yield each set of rules that a command asks for.

    A rule has the values that the command gives, or else that of `rules.preset`, or else the
    suite's defaults, or else the game's default.
    """
    explicit: dict[str, Sequence[float | None] | None] = {}
    for flag in game.declaration.flags:
        values = [flag.checked(value) for value in settings.values(f"rules.{flag.name}", flag.type)]
        if values and spec.flags.get(flag.name):
            raise InputError(f"give {flag.option} or --set rules.{flag.name}, not both.")
        explicit[flag.name] = values or spec.flags.get(flag.name)
    for flag in game.declaration.flags:
        for name in flag.replaces if explicit[flag.name] else ():
            if explicit[name]:
                raise InputError(f"give {flag.option} or --{name}, not both.")
            explicit[name] = [None]
    other_rules = [rule.name for rule in fields(game.rules) if rule.name not in explicit]
    for preset in _rule_presets(game, settings):
        axes = {
            name: values
            or ([preset[name]] if name in preset else flag_values(spec, suite, game, name))
            for name, values in explicit.items()
        }
        for point in product(*axes.values()):
            base = game.rules(**{**preset, **dict(zip(axes, point, strict=True))})
            yield from settings.rules(base, other_rules)


def flag_values(spec: Spec, suite: Component, game: AnyGame, name: str) -> Sequence[Any]:
    """Return a flag's values: the command's, or else the suite's, or else the game's default."""
    if values := spec.flags.get(name):
        return values
    [default] = (rule.default for rule in fields(game.rules) if rule.name == name)
    key = "budgets" if name == "budget" and name not in suite.defaults else name  # see `Defaults`
    is_replaceable = any(name in flag.replaces for flag in game.declaration.flags)
    if key in suite.defaults or default is MISSING or (default is None and is_replaceable):
        return suite_default(suite, key, name)
    return [default]


def _rule_presets(game: AnyGame, settings: Settings) -> list[Mapping[str, object]]:
    names = settings.values("rules.preset", str) if game.presets else []
    for name in names:
        if name not in game.presets:
            raise unknown("preset of the rules", name, game.presets)
    return [game.presets[name] for name in names] or [{}]
