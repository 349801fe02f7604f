"""Teams: filling a game's seats with agents that can play together, under one set of rules."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Any, TypeVar

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.presets import unpack_fingerprints
from isqa_bench_registry.registries import registry
from isqa_bench_registry.seats import Flag, Seat

from ..interfaces.game import AnyGame, rule_values
from ..interfaces.learning import UNTRAINED
from ..interfaces.loading import game_of
from ..interfaces.suite import Dataset, Item
from ..interfaces.team import Member, Team
from ..store.finished import SEEN
from .choices import (
    Choice,
    Settings,
    declares_reusable,
    dependencies_of,
    is_reusable,
    pick,
    pick_each,
    pick_one,
)
from .options import Spec

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Combination:
    """One team under one set of rules, which makes one run.

    `agents` maps each place to its agent, in the order of the game's seats.
    """

    game: AnyGame
    agents: Mapping[str, Choice]
    rules: Any

    @property
    def stored_rules(self) -> dict[str, object]:
        """The rules and their version, as a manifest records them."""
        return {"version": rules_version(self.game), **rule_values(self.rules)}

    @property
    def flags(self) -> dict[str, float | None]:
        """The value of each of the game's flags. An alternative that is not in use is left out."""
        values = ((flag, getattr(self.rules, flag.name)) for flag in self.game.declaration.flags)
        return {flag.name: value for flag, value in values if value or not flag.replaces}

    @property
    def changed_rules(self) -> dict[str, object]:
        """The rules, other than flags, that are not at their defaults."""
        return {
            rule.name: value
            for rule in fields(self.rules)
            if rule.name not in self.flags
            and (value := getattr(self.rules, rule.name)) != rule.default
        }

    @property
    def label(self) -> list[str]:
        """The parts of the run's folder name that stand for the rules."""
        switched_on = (name for name, value in self.changed_rules.items() if value is True)
        flags = (f"{name[0]}{value:g}" for name, value in self.flags.items() if value is not None)
        return [*flags, *switched_on]

    @property
    def params(self) -> dict[str, object]:
        """The settings that can affect its results, by their keys for `--set`."""
        params = {
            f"{place}.{key}": value
            for place, choice in self.agents.items()
            for key, value in choice.overrides.items()
            if key not in choice.component.incidental
        }
        return {**params, **{f"rules.{key}": value for key, value in self.changed_rules.items()}}

    @property
    def not_reusable(self) -> dict[str, Component]:
        """The agents, by place, and the "game", whose episodes must be replayed to be trusted."""
        components = {
            place: choice.component
            for place, choice in self.agents.items()
            if not is_reusable(choice)
        }
        if not declares_reusable(self.game.declaration):
            components["game"] = self.game.declaration
        return components

    @property
    def oracle(self) -> bool:
        """Whether any agent is shown the ground truth."""
        return any("truth" in choice.component.requires for choice in self.agents.values())

    @property
    def traits(self) -> Mapping[str, object]:
        """What the game adds to this team's row of results."""
        return self.game.traits(team_of(self.agents))

    def marks(self, data: Dataset[Item]) -> dict[str, list[str]]:
        """Return the marks, such as "control", of each agent that has any on this data."""
        marks_by_place = {}
        for place, choice in self.agents.items():
            marks = [mark for mark in self.game.marks if mark in choice.component.provides]
            if has_seen(training_photos([choice.component, *dependencies_of(choice)]), data):
                marks.append(SEEN)
            if marks:
                marks_by_place[place] = marks
        return marks_by_place


def team_of(agents: Mapping[str, Choice]) -> Team:
    """Return a team as its game sees it before any agent is loaded."""
    return {place: Member(choice.as_set, choice.params) for place, choice in agents.items()}


def rules_version(game: AnyGame) -> int | str:
    """Return the version of a game's rules, as a number if it is one."""
    version = game.declaration.version
    return int(version) if version.isdecimal() else version


def training_photos(parts: Iterable[Component]) -> frozenset[bytes]:
    """Return the fingerprints of the photos that any of these components was trained on."""
    listed = (part.weights.photos for part in parts if part.weights)
    return frozenset().union(*map(unpack_fingerprints, filter(None, listed)))


def has_seen(photos: frozenset[bytes], data: Dataset[Item]) -> bool:
    """Return whether any item of the data is about one of these photos."""
    if not (photos and hasattr(data.suite, "fingerprints")):
        return False
    return any(not photos.isdisjoint(data.suite.fingerprints(item)) for item in data.samples)


GROUP_SEPARATOR = (
    ":"  # joins the agents of one seat, since a comma sweeps them and + may be in a name
)

Group = tuple[Choice, ...]  # the agents in one seat
Agents = Mapping[str, Choice]  # a team's agents, by place


def requested_teams(
    spec: Spec, suite: Component, game: Component, settings: Settings
) -> Iterator[Agents]:
    """Yield each team that a spec asks for, under each combination of the swept settings."""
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
        if seat.first_fit and not spec.agents.get(seat.kind)
        else [[group] for group in groups]
        for seat, groups in options.items()
    ]
    for candidates in _zipped(seats, axes) if spec.zip else product(*axes):
        team = _first_fit(suite, [_by_place(seats, groups) for groups in product(*candidates)])
        yield from _team_variants(team, variants)


def suite_default(suite: Component, key: str, flag: str = "") -> Sequence[Any]:
    """Return a suite's default values for a seat or a flag. `flag` is its option, if not `key`."""
    if key not in suite.defaults:
        hint = f" Its defaults name {', '.join(suite.defaults)}." if suite.defaults else ""
        raise InputError(
            f"the suite {suite.name} has no default {key}: give --{flag or key}.{hint}"
        )
    value = suite.defaults[key]
    return value if isinstance(value, list | tuple) else [value]


def alternatives_in_use(game: AnyGame, rules: object) -> list[Flag]:
    """Return the flags, such as `--max-bits`, that replace others in these rules."""
    return [flag for flag in game.declaration.flags if flag.replaces and getattr(rules, flag.name)]


def suite_under(suite: Component, rules: object) -> Component:
    """Return a suite's declaration, with the capabilities that these rules add to it."""
    added = (word for flag in alternatives_in_use(game_of(suite), rules) for word in flag.provides)
    return replace(suite, provides=(*suite.provides, *added))


def incompatibility(suite: Component, agents: Sequence[Choice]) -> str | None:
    """Say why a team cannot play a suite, and which agents would work. Return None if it can."""
    reasons, team = [], [choice.as_set for choice in agents]
    for agent in team:
        partners = [part for part in (suite, *team) if part is not agent]
        unmet, who = agent.unmet_requirements(partners), f"{agent.kind} {agent.name}"
        if len(unmet) == 1 and (explanation := game_of(suite).wording.lacks.get(unmet[0])):
            reasons.append(f"{who} {explanation}.")
        elif unmet and agent is team[0] and (readers := _able_partners(suite, team, unmet)):
            reasons.append(f"{who} needs {' and '.join(unmet)}, which {readers}.")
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


def _able_partners(suite: Component, team: Sequence[Component], unmet: Sequence[str]) -> str | None:
    """Say which agents could replace the second of a team, if the first needs it to read more."""
    if len(team) < 2 or not all(word.startswith("reads-") for word in unmet):
        return None
    partner, others = team[1], [team[0], *team[2:]]
    working = [
        other.name
        for other in registry(partner.kind).components()
        if set(unmet) <= set(other.provides) and not other.unmet_requirements([suite, *others])
    ]
    names = ", ".join(working) or "none that is installed"
    return f"the {partner.kind} {partner.name} does not provide; these {partner.kind}s do: {names}"


def allow_untrained(agent: Choice) -> Choice:
    """Let an untrained network play, as it may in a training or a check."""
    requires = tuple(word for word in agent.component.requires if word != UNTRAINED)
    return replace(agent, component=replace(agent.component, requires=requires))


def fill_unset_params(agent: Choice, values: Mapping[str, object]) -> Choice:
    """Fill an untrained network's parameters that are None with the values of the same names."""
    unfilled = (key for key in values if key in agent.params and agent.params[key] is None)
    return agent.with_settings({key: values[key] for key in unfilled})


def _zipped(seats: Sequence[Seat], axes: Sequence[Sequence[T]]) -> Iterator[tuple[T, ...]]:
    """Yield the first of each seat's options together, and so on. A single option serves all."""
    count = max(map(len, axes))
    if any(len(axis) not in (1, count) for axis in axes):
        lengths = (f"{len(axis)} for --{seat.kind}" for seat, axis in zip(seats, axes, strict=True))
        raise InputError(
            f"--zip needs lists of one length, or single names, and has {', '.join(lengths)}."
        )
    for index in range(count):
        yield tuple(axis[index % len(axis)] for axis in axes)


def _seat_options(seat: Seat, spec: Spec, suite: Component) -> list[Group]:
    """Return what to sweep in one seat. A group is written "a:b", or in Python as a list."""
    singles, groups = [], list[Sequence[object]]()
    for item in spec.agents.get(seat.kind) or suite_default(suite, seat.kind):
        if isinstance(item, str) and GROUP_SEPARATOR in item:
            groups.append(item.split(GROUP_SEPARATOR))
        elif isinstance(item, list | tuple):
            groups.append(item)
        else:
            singles.append(item)
    if groups and not seat.many:
        raise InputError(
            f"the seat {seat.kind} holds one agent, not a group. Commas sweep several."
        )
    if spec.zip and singles and groups:
        raise InputError(f"under --zip, give {seat.kind}s that are all groups or all single.")
    alone = [
        (choice,)
        for choice in (pick_each if spec.zip else pick)(seat.kind, singles, spec.long_lived)
    ]
    if not spec.zip:
        groups = [members for index, members in enumerate(groups) if members not in groups[:index]]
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
    chosen = next(
        (team for team in teams if not incompatibility(suite, list(team.values()))), preferred
    )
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
