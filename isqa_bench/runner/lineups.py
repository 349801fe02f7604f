"""Filling a game's seats with agents, and checking that they can play together."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import registry
from isqa_bench_registry.seats import Seat

from ..interfaces.learning import UNTRAINED
from ..interfaces.loading import game_of
from .choices import Choice, Settings
from .picks import pick, pick_one
from .spec import Spec

log = logging.getLogger(__name__)

GROUP = ":"  # joins the agents of one seat, since a comma sweeps them and + may be in a name

Group = tuple[Choice, ...]  # the agents in one seat
Agents = Mapping[str, Choice]  # a team's agents, by place


def requested_teams(
    spec: Spec, suite: Component, game: Component, settings: Settings
) -> Iterator[tuple[Agents, list[Agents]]]:
    """Yield each team that a spec asks for, with its variants under the swept settings."""
    seats = [seat for seat in game.seats if seat.plays]
    options = {seat: _seat_options(seat, spec, suite) for seat in seats}
    variants = {
        choice: settings.choices(choice, seat.kind)
        for seat in seats
        for group in options[seat]
        for choice in group
    }
    # Each point on a seat's axis is a list of candidates, of which the first that fits is played.
    axes = [
        [groups]
        if seat.first_fit and not spec.players.get(seat.kind)
        else [[group] for group in groups]
        for seat, groups in options.items()
    ]
    for candidates in product(*axes):
        team = _first_fit(suite, [_by_place(seats, groups) for groups in product(*candidates)])
        yield team, list(_team_variants(team, variants))


def suite_default(suite: Component, key: str, flag: str = "") -> Sequence[Any]:
    """Return a suite's default values for a seat or a flag. `flag` is its option, if not `key`."""
    if key not in suite.defaults:
        hint = f" Its defaults name {', '.join(suite.defaults)}." if suite.defaults else ""
        raise InputError(f"the suite {suite.name} has no default {key}: give --{flag or key}.{hint}")
    value = suite.defaults[key]
    return value if isinstance(value, list | tuple) else [value]


def obstacle(suite: Component, agents: Sequence[Choice]) -> str | None:
    """Say why a team cannot play a suite, and which agents would work. Return None if it can."""
    reasons, team = [], [choice.component for choice in agents]
    for agent in team:
        partners = [part for part in (suite, *team) if part is not agent]
        unmet, who = agent.unmet_requirements(partners), f"{agent.kind} {agent.name}"
        if len(unmet) == 1 and (explanation := game_of(suite).wording.lacks.get(unmet[0])):
            reasons.append(f"{who} {explanation}.")
        elif unmet:
            installed = registry(agent.kind).components()
            working = [other.name for other in installed if not other.unmet_requirements(partners)]
            provider = f"the suite {suite.name}"
            if agent is team[-1] and len(team) > 1:
                provider += f" with the {team[-2].kind} {team[-2].name}"
            reasons.append(
                f"{who} needs {' and '.join(unmet)}, which {provider} does not provide; these "
                f"would work: {', '.join(working) or 'nothing installed'}."
            )
    return " ".join(dict.fromkeys(reasons)) or None


def as_if_trained(agent: Choice) -> Choice:
    """Let an untrained network play, as it may in a training or a check."""
    requires = tuple(word for word in agent.component.requires if word != UNTRAINED)
    return replace(agent, component=replace(agent.component, requires=requires))


def as_a_training_builds(agent: Choice, values: Mapping[str, object]) -> Choice:
    """Fill an untrained network's parameters that are None with the values of the same names."""
    unfilled = (key for key in values if key in agent.params and agent.params[key] is None)
    return agent.with_settings({key: values[key] for key in unfilled})


def _seat_options(seat: Seat, spec: Spec, suite: Component) -> list[Group]:
    """Return what to sweep in one seat. A group is written "a:b", or in Python as a list."""
    singles, groups = [], list[Sequence[object]]()
    for item in spec.players.get(seat.kind) or suite_default(suite, seat.kind):
        if isinstance(item, str) and GROUP in item:
            groups.append(item.split(GROUP))
        elif isinstance(item, list | tuple):
            groups.append(item)
        else:
            singles.append(item)
    if groups and not seat.many:
        raise InputError(f"the seat {seat.kind} holds one agent, not a group. Commas sweep several.")
    alone = [(choice,) for choice in pick(seat.kind, singles, spec.long_lived)]
    return [*alone, *(_pick_group(seat, members, spec) for members in groups)]


def _pick_group(seat: Seat, members: Sequence[object], spec: Spec) -> Group:
    """An agent that is named twice gets one choice, and so is loaded once."""
    if not members:
        raise InputError(f"a group of {seat.kind}s needs at least one.")
    keys = [member if isinstance(member, str) else id(member) for member in members]
    distinct = dict(zip(keys, members, strict=True))
    picked = {key: pick_one(seat.kind, member, spec.long_lived) for key, member in distinct.items()}
    return tuple(picked[key] for key in keys)


def _by_place(seats: Sequence[Seat], groups: Sequence[Group]) -> Agents:
    return {
        seat.place(number): choice
        for seat, group in zip(seats, groups, strict=True)
        for number, choice in enumerate(group, 1)
    }


def _first_fit(suite: Component, teams: Sequence[Agents]) -> Agents:
    """Return the first team that can play, or else the first. Log each agent that is replaced."""
    preferred = teams[0]
    chosen = next((team for team in teams if not obstacle(suite, list(team.values()))), preferred)
    for place, replaced in preferred.items():
        if chosen.get(place, replaced) is not replaced:
            partner = _incompatible_partner(suite, preferred, place)
            log.info("%s cannot drive %s: using %s.", partner, replaced.name, chosen[place].name)
    return chosen


def _incompatible_partner(suite: Component, team: Agents, place: str) -> str:
    """Return the name of the partner with which the agent at a place most likely cannot play."""
    others = [choice.component for other, choice in team.items() if other != place]
    everyone = [suite, *others, team[place].component]
    unsatisfied = (other for other in others if other.unmet_requirements(everyone))
    return next(unsatisfied, others[-1] if others else suite).name


def _team_variants(team: Agents, variants: Mapping[Choice, list[Choice]]) -> Iterator[Agents]:
    """Yield the team under every combination of its agents' settings."""
    distinct = list(dict.fromkeys(team.values()))
    for chosen in product(*(variants[choice] for choice in distinct)):
        variant_of = dict(zip(distinct, chosen, strict=True))
        yield {place: variant_of[choice] for place, choice in team.items()}
