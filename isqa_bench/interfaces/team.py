"""The players of one game, and whose fault an exception is."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import IsqaError, is_out_of_memory


@dataclass(frozen=True, eq=False)
class Member:
    """One player's declaration and parameters and, once play begins, the `player` itself."""

    component: Component
    params: Mapping[str, Any]
    player: Any = None

    @property
    def name(self) -> str:
        return self.component.name

    @contextmanager
    def answering_for(self, where: str) -> Iterator[None]:
        """For a game's own `table`: an exception inside becomes an error that names this player."""
        try:
            yield
        except (Exception, SystemExit) as error:
            if is_out_of_memory(error):
                raise
            raise _fault(error, self.component, where) from error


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
    return _fault(error, next((each.component for each in members), game), f"episode {episode}")


def _fault(error: BaseException, culprit: Component, where: str) -> IsqaError:
    verb = "failed:" if isinstance(error, IsqaError) else "raised"
    cause = describe_at(error, culprit)
    return IsqaError(f"{culprit.kind} {culprit.name} {verb} {cause} ({where}).")
