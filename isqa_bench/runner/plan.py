"""From a spec to its combinations, by declarations alone: no player is imported."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError

from ..games import other_game
from ..games.isqa.rules import BOX_COST, SETTINGS, Rules
from ..store.finished import ROLES
from .choices import Choice, Settings
from .combination import UNLIMITED, Combination
from .metrics import game_of, suite_metrics
from .picks import pick, pick_one
from .spec import Spec

log = logging.getLogger(__name__)

_DEFAULT_ROUNDS = 2
_ONE_ROUND = "one-round"  # provided by a feedback that stands for having none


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
    settings = Settings(spec.settings)
    suite_choice = settings.single(pick_one("dataset", spec.suite, spec.long_lived), "suite")
    suite, lasting = suite_choice.component, spec.long_lived
    if game := other_game(game_of(suite), "running"):
        plan: Plan = game.make_plan(spec, suite_choice, settings)
        return plan
    refuse_options(spec, suite, "drawers", "guessers", "deciders", "reference")
    senders = pick("sender", spec.senders or suite_default(suite, "sender")[:1], lasting)
    receivers = pick("receiver", spec.receivers or suite_default(suite, "receiver")[:1], lasting)
    feedbacks = pick("feedback", spec.feedbacks or suite_default(suite, "feedback"), lasting)
    choices = {
        each: settings.choices(each, each.component.kind)
        for each in (*senders, *receivers, *feedbacks)
    }
    all_rules = [
        rules
        for budget in spec.budgets or suite_default(suite, "budgets", "budget")
        for rounds in spec.rounds or [_DEFAULT_ROUNDS]
        for rules in settings.rules(Rules(budget=budget, rounds=rounds), SETTINGS)
    ]
    metrics, fallbacks = suite_metrics(spec, suite, settings)
    settings.refuse_leftovers()

    combinations: list[Combination] = []
    skipped: list[str] = []
    for sender, receiver in product(senders, receivers):
        fitting = feedbacks if spec.feedbacks else _first_fit(suite, sender, receiver, feedbacks)
        for feedback in fitting:
            team = (sender, receiver, feedback)
            unset = (choice.unset for each in team for choice in choices[each])
            if reason := obstacle(suite, team) or next(filter(None, unset), None):
                skipped.append(reason)
                continue
            fitted = dict.fromkeys(
                _fit_rules(rules, sender.component, feedback.component) for rules in all_rules
            )
            for players in product(*(choices[each] for each in team)):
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


def suite_default(suite: Component, key: str, flag: str = "") -> Sequence[Any]:
    if key not in suite.defaults:
        raise InputError(f"the suite {suite.name} has no default {key}: give --{flag or key}.")
    value = suite.defaults[key]
    return value if isinstance(value, list | tuple) else [value]


def refuse_options(spec: Spec, suite: Component, *others: str) -> None:
    """Those of the other game."""
    if given := [key for key in others if getattr(spec, key)]:
        flag = given[0] if given[0] == "rounds" else given[0].removesuffix("s")
        raise InputError(
            f"--{flag} is not for the suite {suite.name}, whose game is {game_of(suite)}. Choose "
            "another with --suite."
        )


def _fit_rules(rules: Rules, sender: Component, feedback: Component) -> Rules:
    if UNLIMITED in sender.provides:
        rules = replace(rules, budget=1.0)
    if rules.rounds == 1 or _ONE_ROUND in feedback.provides:
        return replace(rules, rounds=1, first_share=None)
    return rules


def _lacks(player: Component, *others: Component) -> list[str]:
    return [need for need in player.requires if not any(need in each.provides for each in others)]


def _first_fit(
    suite: Component, sender: Choice, receiver: Choice, options: list[Choice]
) -> list[Choice]:
    """The first of a suite's default feedbacks that the players support."""
    fits = (each for each in options if not obstacle(suite, (sender, receiver, each)))
    fit = next(fits, options[0])
    if fit is not options[0]:
        lacking = _lacks(options[0].component, suite, sender.component, receiver.component)
        player = receiver if lacking else sender
        log.info("%s cannot drive %s: using %s.", player.name, options[0].name, fit.name)
    return [fit]


def obstacle(suite: Component, players: Sequence[Choice]) -> str | None:
    """Why a team cannot play a suite, and what could take the place of each member at fault."""
    reasons, team = [], [each.component for each in players]
    for player in team:
        others = [each for each in (suite, *team) if each is not player]
        lacking = _lacks(player, *others)
        if lacking == [_ONE_ROUND]:
            reasons.append(f"{player.kind} {player.name} plays one round only, with no feedback.")
        elif lacking:
            installed = pick(player.kind, ["all"])
            working = [each.name for each in installed if not _lacks(each.component, *others)]
            setting = f"the suite {suite.name}"
            if player.kind == "feedback":
                setting += f" with the receiver {team[1].name}"
            reasons.append(
                f"{player.kind} {player.name} needs {' and '.join(lacking)}, which {setting} does "
                f"not provide; these would work: {', '.join(working) or 'nothing installed'}."
            )
    return " ".join(reasons) or None
