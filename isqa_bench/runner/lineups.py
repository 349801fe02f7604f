"""Who sits in each of a game's seats, and whether they can play together."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.seats import Seat

from ..interfaces.learning import UNTRAINED
from ..interfaces.loading import game_of
from .choices import Choice, Settings
from .picks import pick, pick_one
from .spec import Spec

log = logging.getLogger(__name__)

GROUP = ":"  # joins the players of one seat, since a comma sweeps them and + may be in a name

Group = tuple[Choice, ...]
Lineup = Mapping[str, Choice]


def lineups(
    spec: Spec, suite: Component, game: Component, settings: Settings
) -> Iterator[tuple[Lineup, list[Lineup]]]:
    """Each team, and its variants under the settings that are swept."""
    seats = [seat for seat in game.seats if seat.plays]
    options = {
        seat: _groups(seat, spec.players.get(seat.kind) or suite_default(suite, seat.kind), spec)
        for seat in seats
    }
    variants = {
        choice: settings.choices(choice, seat.kind)
        for seat in seats
        for group in options[seat]
        for choice in group
    }
    # A seat that takes the first to fit is swept over one thing: all its options.
    sweeps = (
        [groups] if seat.first_fit and not spec.players.get(seat.kind) else [[g] for g in groups]
        for seat, groups in options.items()
    )
    for candidates in product(*sweeps):
        lineup = _first_fit(suite, [_placed(seats, groups) for groups in product(*candidates)])
        distinct = list(dict.fromkeys(lineup.values()))
        chosen = (
            dict(zip(distinct, e, strict=True))
            for e in product(*map(variants.__getitem__, distinct))
        )
        yield lineup, [{place: own[base] for place, base in lineup.items()} for own in chosen]


def suite_default(suite: Component, key: str, flag: str = "") -> Sequence[Any]:
    if key not in suite.defaults:
        own = f" Its defaults name {', '.join(suite.defaults)}." if suite.defaults else ""
        raise InputError(f"the suite {suite.name} has no default {key}: give --{flag or key}.{own}")
    value = suite.defaults[key]
    return value if isinstance(value, list | tuple) else [value]


def obstacle(suite: Component, players: Sequence[Choice]) -> str | None:
    """Why a team cannot play a suite, and what could take the place of each member at fault."""
    reasons, team = [], [each.component for each in players]
    for player in team:
        others = [each for each in (suite, *team) if each is not player]
        lacking, who = _lacks(player, others), f"{player.kind} {player.name}"
        if len(lacking) == 1 and (words := game_of(suite).wording.lacks.get(lacking[0])):
            reasons.append(f"{who} {words}.")
        elif lacking:
            installed = pick(player.kind, ["all"])
            working = [each.name for each in installed if not _lacks(each.component, others)]
            setting = f"the suite {suite.name}"
            if player is team[-1] and len(team) > 1:
                setting += f" with the {team[-2].kind} {team[-2].name}"
            reasons.append(
                f"{who} needs {' and '.join(lacking)}, which {setting} does not provide; these "
                f"would work: {', '.join(working) or 'nothing installed'}."
            )
    return " ".join(dict.fromkeys(reasons)) or None


def as_if_trained(player: Choice) -> Choice:
    """For a training or a check, in which an untrained network may play."""
    needs = tuple(each for each in player.component.requires if each != UNTRAINED)
    return replace(player, component=replace(player.component, requires=needs))


def as_a_training_builds(player: Choice, offers: Mapping[str, object]) -> Choice:
    """An untrained network's parameters that are None take the offers of their names."""
    return player.with_settings(
        {k: e for k, e in offers.items() if player.params.get(k, "") is None}
    )


def _groups(seat: Seat, wanted: Sequence[Any], spec: Spec) -> list[Group]:
    """In Python, a list within the list is a group too."""
    written = [e.split(GROUP) if isinstance(e, str) and GROUP in e else e for e in wanted]
    groups = [each for each in written if isinstance(each, list | tuple)]
    if groups and not seat.many:
        raise InputError(
            f"the seat {seat.kind} holds one player, not a group. Commas sweep several."
        )
    singles = [each for each in written if not isinstance(each, list | tuple)]
    found = [(each,) for each in pick(seat.kind, singles, spec.long_lived)]
    return [*found, *(_group(seat, each, spec) for each in groups)]


def _group(seat: Seat, members: Sequence[Any], spec: Spec) -> Group:
    """A player that is named twice is loaded once."""
    if not members:
        raise InputError(f"a group of {seat.kind}s needs at least one.")
    keys = [each if isinstance(each, str) else id(each) for each in members]
    distinct = dict(zip(keys, members, strict=True))
    picked = {key: pick_one(seat.kind, each, spec.long_lived) for key, each in distinct.items()}
    return tuple(picked[key] for key in keys)


def _placed(seats: Sequence[Seat], groups: Sequence[Group]) -> Lineup:
    return {
        seat.place(number): choice
        for seat, group in zip(seats, groups, strict=True)
        for number, choice in enumerate(group, 1)
    }


def _first_fit(suite: Component, teams: Sequence[Lineup]) -> Lineup:
    first = teams[0]
    fit = next((each for each in teams if not obstacle(suite, [*each.values()])), first)
    for place in (place for place in first if fit.get(place, first[place]) is not first[place]):
        others = [each.component for at, each in first.items() if at != place]
        stuck = (each for each in others if _lacks(each, [suite, *others, first[place].component]))
        partner = next(stuck, others[-1] if others else suite)
        log.info("%s cannot drive %s: using %s.", partner.name, first[place].name, fit[place].name)
    return fit


def _lacks(player: Component, others: Iterable[Component]) -> list[str]:
    provided = {each for other in others for each in other.provides}
    return [need for need in player.requires if need not in provided]
