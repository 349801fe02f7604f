"""`SeatTask`, the base of a task in which one person plays in rounds with agents as partners."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from isqa_bench_registry.games import declared_game, places_in

from ..interfaces.game import AnyEpisode
from ..interfaces.team import Team
from ..runner.manifests import make_key
from .agents import LiveAgents, inference
from .ledger import Details
from .study import Study
from .task import Message, Setup, Sitting, Task, too_late


class SeatTask(Task):
    """A task in which a person fills some `seats`. A subclass names them, with `view` and `take`.

    Only the `moves` of an episode in progress outlive a restart of the server, so replay them to
    get its state. Agents also play the person's seats on the same items, for comparison.

    Attributes:
        data, device, seed: The opened suite, the agents' device, and the study's seed.
    """

    seats: ClassVar[tuple[str, ...]]

    def __init__(self, setup: Setup, study: Study) -> None:
        super().__init__(setup, study)
        self._agents = LiveAgents(self, self.seats)
        self.data, self.device, self.seed = setup.data, self._agents.device, setup.spec.seed

    @classmethod
    def conditions(cls, teams: Sequence[Mapping[str, object]]) -> list[list[int]]:
        """Group the teams that differ only in the agents that a person replaces."""
        groups: dict[str, list[int]] = {}
        for index, team in enumerate(teams):
            places = places_in(declared_game(cls.game), team)
            partners = {place: team[place] for place in places if place not in cls.seats}
            groups.setdefault(make_key({**partners, "rules": team["rules"]}), []).append(index)
        return list(groups.values())

    def rules(self, seat: Sitting) -> Any:
        """Return the game's rules for this turn."""
        return self.setup.plan.combinations[self.study.conditions[seat.condition][0]].rules

    @contextmanager
    def agents(self, seat: Sitting) -> Iterator[Team]:
        """Yield the person's partners. Call them, and the suite, only inside this block."""
        with inference():
            yield self._agents.teams[seat.condition]

    def moves(self, seat: Sitting) -> list[dict[str, Any]]:
        """Return the fields of the person's earlier messages in this episode."""
        return self.ledger.moves(seat.party, seat.place)

    def require_round(self, seat: Sitting, round: int) -> None:
        """Refuse a move that is not for the current round, in a game with one move a round."""
        if round != len(self.moves(seat)) + 1:
            raise too_late("round")

    def record(
        self, seat: Sitting, message: Message, ended: AnyEpisode | None, **columns: object
    ) -> None:
        """Store a move. If it `ended` the episode, store that too, with more `columns`."""
        move = message.model_dump(exclude={"place", "round", "id"}) | {"ids": [message.id]}
        if ended is None:
            self.ledger.add_moves(seat.party, seat.place, [move])
            return
        seconds = sum(fields.get("seconds", 0) for fields in [*self.moves(seat), move])
        details = Details(
            people=dict.fromkeys(self.seats, seat.person.name),
            columns={**columns, "seconds": seconds},
            ids=[message.id],
        )
        self.add_answer(seat, details, self.setup.plan.game.encode(ended))
