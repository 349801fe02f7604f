"""The players of one game, and whose fault an exception is."""

import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import IsqaError


@dataclass(frozen=True, eq=False)
class Member:
    """One player's declaration and parameters and, once play begins, the `player` itself."""

    component: Component
    params: Mapping[str, Any]
    player: Any = None

    @property
    def name(self) -> str:
        return self.component.name


# By place: a seat's kind, and in a group also that kind with 2, 3 and so on.
Team = Mapping[str, Member]


def players_by_kind(game: Component, team: Team) -> dict[str, Any]:
    """Each seat's player, or the list of a group's."""
    groups = {
        seat: [team[place].player for place in seat.places_among(team)]
        for seat in game.seats
        if seat.plays
    }
    return {seat.kind: group if seat.many else group[0] for seat, group in groups.items()}


def blame(error: BaseException, game: Component, team: Team, episode: str) -> IsqaError:
    """The error that names the player whose method raised it, or else the game."""
    selves = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    members = (each for own in selves for each in team.values() if each.player is own)
    culprit = next((each.component for each in members), game)
    verb = "failed:" if isinstance(error, IsqaError) else "raised"
    cause = describe_at(error, culprit)
    return IsqaError(f"{culprit.kind} {culprit.name} {verb} {cause} (episode {episode}).")
