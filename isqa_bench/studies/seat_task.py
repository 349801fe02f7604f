"""A task in which one person plays whole games, in rounds, with agents in the other seats."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

from isqa_bench_registry.games import declared_game, places_in

from ..interfaces.dataset import Dataset
from ..interfaces.game import Played
from ..interfaces.team import Member, Team
from ..runner.keys import make_key
from .agents import Agents
from .ledger import Answer
from .study import Study
from .task import Message, Sitting, Task, too_late

if TYPE_CHECKING:
    from .design import Design


class SeatTask(Task):
    """Name the person's `seats`, and write `view` and `take`.

    A game in progress is only its `moves`, which outlive a restart of the server: play them again
    to get its state. The suite's agents for the person's seats play the same items, for comparison.

    Attributes:
        data, device, seed: The opened suite, where agents play, and the run's seed.
    """

    seats: ClassVar[tuple[str, ...]]

    def __init__(self, design: "Design", study: Study) -> None:
        super().__init__(design, study)
        self._teams = [design.plan.combinations[teams[0]] for teams in study.conditions]
        agents = (
            c for e in self._teams for place, c in e.players.items() if place not in self.seats
        )
        self._agents = Agents(agents, design, study.folder)
        self.data: Dataset[Any] = design.data
        self.device, self.seed = self._agents.device, design.spec.seed

    @classmethod
    def conditions(cls, teams: Sequence[Mapping[str, Any]]) -> list[list[int]]:
        """The other seats and the rules, with all the machines that play in the person's place."""
        found: dict[str, list[int]] = {}
        for number, team in enumerate(teams):
            others = (e for e in places_in(declared_game(cls.game), team) if e not in cls.seats)
            key = make_key({part: team[part] for part in (*others, "rules")})
            found.setdefault(key, []).append(number)
        return list(found.values())

    def rules(self, seat: Sitting) -> Any:
        return self._teams[seat.condition].rules

    @contextmanager
    def agents(self, seat: Sitting) -> Iterator[Team]:
        """The person's partners. Call them, and the suite, only inside this."""
        players = self._teams[seat.condition].players.items()
        with self._agents.playing():
            yield {
                place: Member(each.component, each.params, self._agents.players[each])
                for place, each in players
                if place not in self.seats
            }

    def moves(self, seat: Sitting) -> list[dict[str, Any]]:
        """The person's earlier messages in this game."""
        return self.ledger.moves(seat.party, seat.place)

    def require_round(self, seat: Sitting, round: int) -> None:
        """Refuses a move for a round that is over, where each round has one move."""
        if round != len(self.moves(seat)) + 1:
            raise too_late("round")

    def record(
        self, seat: Sitting, message: Message, ended: Played | None, **columns: object
    ) -> None:
        """Store a move, and the episode if it has `ended`, with more `columns` for its row."""
        move = message.model_dump(exclude={"place", "round", "id"}) | {"ids": [message.id]}
        if ended is None:
            self.ledger.add_moves(seat.party, seat.place, [move])
            return
        seconds = sum(each.get("seconds", 0) for each in [*self.moves(seat), move])
        facts = seat.facts(
            people=dict.fromkeys(self.seats, seat.person.name),
            columns={**columns, "seconds": seconds},
            ids=[message.id],
        )
        record = self.design.plan.game.encode(ended)
        self.ledger.add_answer(Answer(seat.party, seat.place, facts, record))
