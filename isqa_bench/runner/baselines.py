"""For each combination, the one that does without a seat: what that seat's player must beat."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from isqa_bench_registry.seats import Seat

from ..interfaces.dataset import Dataset
from ..interfaces.game import Skip, baseline_seat
from .choices import Choice
from .combination import Combination, team_of
from .lineups import obstacle
from .picks import pick_one
from .plan import Plan

FOLDER = ".baselines"  # under --out, where no command that reads a folder of runs looks


def with_baselines(plan: Plan, data: Dataset[Any]) -> Plan:
    """A baseline that the command asks for anyway, or that several share, is played once."""
    seat = baseline_seat(plan.game)
    if not (seat and seat.baseline):
        return plan
    absent = pick_one(seat.kind, seat.baseline[0])
    known = {_identity(each): each for each in plan.combinations}
    baselines = {
        each: known.setdefault(_identity(found), found)
        for each in plan.combinations
        for found in _without(each, seat, absent, plan, data)
    }
    return replace(plan, baselines=baselines)


def _without(
    own: Combination, seat: Seat, absent: Choice, plan: Plan, data: Dataset[Any]
) -> Iterator[Combination]:
    """Nothing, where the seat's player changes no rule, and so has no part in the game."""
    others = seat.places_among(own.players)[1:]
    players: Mapping[str, Choice] = {
        place: absent if place == seat.kind else each
        for place, each in own.players.items()
        if place not in others
    }
    if not obstacle(plan.suite.component, [*players.values()]):
        with suppress(Skip):
            if (rules := plan.game.fit(own.rules, team_of(players), data)) != own.rules:
                yield Combination(plan.game, players, rules)


def _identity(combination: Combination) -> tuple[object, ...]:
    players = combination.players.items()
    return repr(combination.rules), *((at, id(e.component), repr(e.params)) for at, e in players)
