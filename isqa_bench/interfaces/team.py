"""The team of agents that plays an episode."""

import traceback
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import IsqaError

from .blame import blaming, plugin_error


@dataclass(frozen=True, eq=False)
class Member:
    """One agent of a team: its declaration, its parameters and, once loaded, its `player`."""

    component: Component
    params: Mapping[str, Any]
    player: Any = None

    @property
    def name(self) -> str:
        return self.component.name

    def answering_for(self, where: str) -> AbstractContextManager[None]:
        """Return a context in which an exception becomes an error that names this agent.

        A game's own `table` wraps each call to an agent in it. `where` is the point of play, such
        as "episode 7, round 1".
        """
        return blaming(self.component, where)


# A team maps each place to its agent. A place is a seat's kind, such as "receiver". The further
# agents of a group are at "receiver2", "receiver3" and so on.
Team = Mapping[str, Member]


def agents_by_kind(game: Component, team: Team) -> dict[str, Any]:
    """Return each seat's loaded agent, or the list of them for a seat that holds a group."""
    groups = {
        seat: [team[place].player for place in seat.places_among(team)]
        for seat in game.seats
        if seat.plays
    }
    return {seat.kind: group if seat.many else group[0] for seat, group in groups.items()}


def blame(error: BaseException, game: Component, team: Team, episode: str) -> IsqaError:
    """Return an error that names the agent whose method raised an exception, or else the game."""
    instances = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    members = (
        member for instance in instances for member in team.values() if member.player is instance
    )
    culprit = next((member.component for member in members), game)
    return plugin_error(error, culprit, f"episode {episode}")
