"""From a spec to its combinations, by declarations alone: no player is imported."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import DATASETS, METRICS, REGISTRIES

from ..games.isqa.rules import BOX_COST, SETTINGS, Rules
from ..store.finished import ROLES
from .choices import Choice, Settings
from .spec import Spec

log = logging.getLogger(__name__)

_DEFAULT_ROUNDS = 2
_ONE_ROUND = "one-round"  # provided by a feedback that stands for having none
_UNLIMITED = "unlimited"  # provided by a sender that plays with every pixel allowed
_MARKS = ("control", _UNLIMITED, "held-out")  # what a player may provide that boards show


@dataclass(frozen=True, eq=False)
class Combination:
    players: Mapping[str, Choice]
    rules: Rules

    @property
    def params(self) -> dict[str, Any]:
        """The settings that apply to it."""
        params = {
            f"{role}.{key}": value
            for role, choice in self.players.items()
            for key, value in choice.overrides.items()
        }
        rules = {key: getattr(self.rules, key) for key in SETTINGS}
        return {**params, **{f"rules.{key}": value for key, value in rules.items() if value}}

    @property
    def oracle(self) -> bool:
        return "truth" in self.players["feedback"].component.requires

    @property
    def marks(self) -> dict[str, list[str]]:
        """For each role that has some."""
        return {
            role: marks
            for role, choice in self.players.items()
            if (marks := [mark for mark in _MARKS if mark in choice.component.provides])
        }


@dataclass(frozen=True)
class Plan:
    """`fallbacks` maps a metric to the one that is also reported when the first is unavailable."""

    suite: Choice
    limit: int | None
    combinations: list[Combination]
    metrics: list[Choice]
    fallbacks: dict[str, Choice]
    skipped: list[str]


def make_plan(spec: Spec) -> Plan:
    suite = DATASETS.component(spec.suite)
    settings = Settings(spec.settings)
    senders = _named("sender", spec.senders or _default(suite, "sender")[:1])
    receivers = _named("receiver", spec.receivers or _default(suite, "receiver")[:1])
    feedbacks = _named("feedback", spec.feedbacks or _default(suite, "feedback"))
    choices = {
        (each.kind, each.name): settings.choices(each, each.kind)
        for each in (*senders, *receivers, *feedbacks)
    }
    all_rules = [
        Rules(budget=budget, rounds=rounds, **others)
        for budget in spec.budgets or _default(suite, "budgets", "budget")
        for rounds in spec.rounds or [_DEFAULT_ROUNDS]
        for others in settings.grid(["rules"], SETTINGS)
    ]
    metrics, fallbacks = _metrics(spec, suite, settings)
    suite_choice = settings.single(suite, "suite")
    settings.refuse_leftovers()

    combinations: list[Combination] = []
    skipped: list[str] = []
    for sender, receiver in product(senders, receivers):
        fitting = feedbacks if spec.feedbacks else _first_fit(suite, sender, receiver, feedbacks)
        for feedback in fitting:
            team = (sender, receiver, feedback)
            if reason := _obstacle(suite, team):
                skipped.append(reason)
                continue
            fitted = dict.fromkeys(_fit_rules(rules, sender, feedback) for rules in all_rules)
            for players in product(*(choices[each.kind, each.name] for each in team)):
                by_role = dict(zip(ROLES, players, strict=True))
                combinations += [Combination(by_role, rules) for rules in fitted]
    skipped = list(dict.fromkeys(skipped))
    if not combinations:
        raise InputError(" ".join(skipped))
    limit = spec.limit or suite.defaults.get("limit")
    return Plan(suite_choice, limit, combinations, metrics, fallbacks, skipped)


def affordable(plan: Plan, pixels: int) -> Plan:
    """The plan without the combinations whose second round cannot pay for one box."""
    kept, skipped = [], list(plan.skipped)
    for combination in plan.combinations:
        rules = combination.rules
        share = rules.ceiling(2, pixels) - rules.ceiling(1, pixels) if rules.rounds > 1 else None
        if share is None or share >= BOX_COST:
            kept.append(combination)
        else:
            skipped.append(
                f"feedback {combination.players['feedback'].name} at budget {rules.budget} in "
                f"{rules.rounds} rounds: the second round has {share} pixel(s), and one box costs "
                f"{BOX_COST}."
            )
    skipped = list(dict.fromkeys(skipped))
    if not kept:
        raise InputError(" ".join(skipped))
    return replace(plan, combinations=kept, skipped=skipped)


def _default(suite: Component, key: str, flag: str = "") -> Sequence[Any]:
    if key not in suite.defaults:
        raise InputError(f"the suite {suite.name} has no default {key}: give --{flag or key}.")
    value = suite.defaults[key]
    return value if isinstance(value, list | tuple) else [value]


def _named(kind: str, names: Sequence[str]) -> list[Component]:
    registry = REGISTRIES[kind]
    expanded = [each for name in names for each in (registry.names() if name == "all" else [name])]
    return [registry.component(name) for name in dict.fromkeys(expanded)]


def _metrics(
    spec: Spec, suite: Component, settings: Settings
) -> tuple[list[Choice], dict[str, Choice]]:
    """The suite's own metrics always stand. `--metric` replaces its judges."""
    names = [
        *suite.defaults.get("metrics", ()),
        *(spec.metrics or suite.defaults.get("judges", ())),
    ]
    metrics = [settings.single(each, "metric") for each in _named("metric", names)]
    if not metrics:
        raise InputError(f"the suite {suite.name} has no default metrics: give --metric.")
    fallbacks = {
        each.name: settings.single(METRICS.component(name), "metric")
        for each in metrics
        if (name := each.component.defaults.get("fallback"))
    }
    return metrics, fallbacks


def _fit_rules(rules: Rules, sender: Component, feedback: Component) -> Rules:
    if _UNLIMITED in sender.provides:
        rules = replace(rules, budget=1.0)
    if rules.rounds == 1 or _ONE_ROUND in feedback.provides:
        return replace(rules, rounds=1, first_share=None)
    return rules


def _lacks(player: Component, *others: Component) -> list[str]:
    return [need for need in player.requires if not any(need in each.provides for each in others)]


def _first_fit(
    suite: Component, sender: Component, receiver: Component, options: list[Component]
) -> list[Component]:
    """The first of a suite's default feedbacks that the players support."""
    fits = (each for each in options if not _obstacle(suite, (sender, receiver, each)))
    fit = next(fits, options[0])
    if fit is not options[0]:
        player = receiver if _lacks(options[0], suite, sender, receiver) else sender
        log.info("%s cannot drive %s: using %s.", player.name, options[0].name, fit.name)
    return [fit]


def _obstacle(suite: Component, team: Sequence[Component]) -> str | None:
    """Why a team cannot play a suite, and what could take the place of each member at fault."""
    reasons = []
    for player in team:
        others = [each for each in (suite, *team) if each is not player]
        lacking = _lacks(player, *others)
        if lacking == [_ONE_ROUND]:
            reasons.append(f"{player.kind} {player.name} plays one round only, with no feedback.")
        elif lacking:
            working = [c.name for c in _named(player.kind, ["all"]) if not _lacks(c, *others)]
            setting = f"the suite {suite.name}"
            if player.kind == "feedback":
                setting += f" with the receiver {team[1].name}"
            reasons.append(
                f"{player.kind} {player.name} needs {' and '.join(lacking)}, which {setting} does "
                f"not provide; these would work: {', '.join(working) or 'nothing installed'}."
            )
    return " ".join(reasons) or None
