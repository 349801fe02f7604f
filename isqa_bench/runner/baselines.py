"""Add to a plan the baseline of each combination: the same team without its optional agent."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from isqa_bench_registry.errors import Skip
from isqa_bench_registry.seats import Seat

from ..interfaces.game import baseline_seat
from ..interfaces.suite import Dataset
from .choices import Choice, pick_one
from .plan import Plan
from .teams import Combination, incompatibility, suite_under, team_of

FOLDER = ".baselines"  # under --out, where no command that reads a folder of runs looks


def with_baselines(plan: Plan, data: Dataset[Any]) -> Plan:
    """Return the plan with its baselines. One that is shared or already planned plays once."""
    seat = baseline_seat(plan.game)
    if not (seat and seat.baseline):
        return plan
    placeholder = pick_one(seat.kind, seat.baseline[0])
    planned = {_key(combination): combination for combination in plan.combinations}
    baselines = {}
    for combination in plan.combinations:
        if baseline := _baseline_of(combination, seat, placeholder, plan, data):
            baselines[combination] = planned.setdefault(_key(baseline), baseline)
    return replace(plan, baselines=baselines)


def _baseline_of(
    combination: Combination, seat: Seat, placeholder: Choice, plan: Plan, data: Dataset[Any]
) -> Combination | None:
    """Return the combination with the seat left empty.

    If that leaves the rules unchanged, the seat's agent had no part in the game, and there is none.
    """
    further_roles = seat.places_among(combination.agents)[1:]
    agents = {
        role: placeholder if role == seat.kind else agent
        for role, agent in combination.agents.items()
        if role not in further_roles
    }
    if not incompatibility(
        suite_under(plan.suite.component, combination.rules), [*agents.values()]
    ):
        with suppress(Skip):
            rules = plan.game.fit(combination.rules, team_of(agents), data)
            if rules != combination.rules:
                return Combination(plan.game, agents, rules)
    return None


def _key(combination: Combination) -> tuple[object, ...]:
    agents = combination.agents.items()
    identities = [(role, id(agent.component), repr(agent.params)) for role, agent in agents]
    return repr(combination.rules), *identities
