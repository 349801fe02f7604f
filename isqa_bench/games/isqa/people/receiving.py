"""A person as ISQA's receiver, who also gives the feedback."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, cast

from pydantic import Field

from isqa_bench_registry.errors import IsqaError

from ....kit.accuracy import normalise
from ....runner.keys import make_key
from ....studies.agents import Agents
from ....studies.ledger import Answer
from ....studies.study import Study
from ....studies.task import Collected, Message, Refused, Rows, Seconds, Sitting, Task, too_late
from ..dataset import Questions
from ..records import from_record, to_record
from ..rules import BOX_COST
from ..samples import Sample
from .receiving_report import people_and_machine
from .sketches import sketch_url
from .task import IsqaTask

if TYPE_CHECKING:
    from ....studies.design import Design
    from ..referee import Game

MOST_BOXES = 20

_Box = Annotated[list[Annotated[float, Field(ge=0, le=1e5)]], Field(min_length=4, max_length=4)]


class Reply(Message):
    """With `more` the game goes on, and the answer may be empty."""

    round: int
    answer: Annotated[str, Field(max_length=100)]
    more: bool = False
    boxes: Annotated[list[_Box], Field(max_length=MOST_BOXES)] = []
    seconds: Seconds = 0


class Receive(IsqaTask):
    name = "receive"
    title = "Answer questions about sketches"
    instructions = (
        "A program has sketched a picture that you cannot see. It does not know your question. "
        "Answer in a word or two: yes, no, a number or a name. Where you can ask for more, mark "
        "the places that you want to see better. Every box uses up a little of the ink."
    )
    takes = ("sender", "receiver", "feedback", "budget", "rounds", "choices")
    script = "isqa/receive.js"
    message = Reply
    tables = (*Task.tables, "accuracy")
    legends = {
        "accuracy": "accuracy: the participants', in %. sd: between their own means. machine: on "
        "the same questions.\ncost: share of the pixels spent."
    }

    def __init__(self, design: "Design", study: Study) -> None:
        super().__init__(design, study)
        self._teams = [design.plan.combinations[teams[0]] for teams in study.conditions]
        senders = (each.players["sender"] for each in self._teams)
        self._agents = Agents(senders, design.spec.device, study.folder)
        # As the machine had them, so that both are scored alike.
        self._samples = {id: from_record(e).sample for id, e in study.machine(0).records.items()}
        self._games: dict[int, Game] = {}

    @classmethod
    def conditions(cls, teams: Sequence[Mapping[str, Any]]) -> list[list[int]]:
        """A sender and its rules, with all the machines that receive from it."""
        found: dict[str, list[int]] = {}
        for place, team in enumerate(teams):
            key = make_key({part: team[part] for part in ("sender", "rules")})
            found.setdefault(key, []).append(place)
        return list(found.values())

    def view(self, seat: Sitting) -> dict[str, Any]:
        game = self._game(seat)
        seen, rules = game.view(), self._teams[seat.condition].rules
        height, width = seen.canvas.shape[-2:]
        spent = game.spent[0]
        affordable = 0
        if game.round < rules.rounds:
            affordable = (rules.ceiling(game.round + 1, height * width) - spent) // BOX_COST
        return {
            "question": seen.question[0],
            "sketch": sketch_url(seen.canvas[0, 0].cpu().numpy()),
            "size": [width, height],
            "round": game.round,
            "rounds": rules.rounds,
            "spent": spent,
            "budget": rules.ceiling(rules.rounds, height * width),
            "boxes": min(affordable, MOST_BOXES),
            "box_cost": BOX_COST,
            "choices": self.study.terms["choices"],
        }

    def take(self, seat: Sitting, message: Reply) -> None:
        game, rounds = self._game(seat), self._teams[seat.condition].rules.rounds
        if message.round != game.round:
            raise too_late("round")
        if message.more and game.round == rounds:
            raise Refused("This is the last round.")
        if not message.more and not message.answer.strip():
            raise Refused("Type an answer, or your best guess.")
        self.forget(seat.party)  # until the move is found good, and is stored
        move = message.model_dump(exclude={"place", "round", "id"}) | {"ids": [message.id]}
        _reply(game, move, self._samples[seat.item])
        if message.more:
            self.ledger.add_moves(seat.party, seat.place, [move])
            self._games[seat.party] = game
            return
        seconds = sum(
            each["seconds"] for each in [*self.ledger.moves(seat.party, seat.place), move]
        )
        facts = seat.facts(
            people=dict.fromkeys(("receiver", "feedback"), seat.person.name),
            columns={"typed": message.answer, "seconds": seconds},
            ids=[message.id],
        )
        self.ledger.add_answer(Answer(seat.party, seat.place, facts, to_record(game.episodes()[0])))

    def forget(self, party: int) -> None:
        self._games.pop(party, None)

    def _game(self, seat: Sitting) -> "Game":
        """At the receiver's turn. One that is not in memory is played again from its moves."""
        from ..referee import Game

        if seat.party not in self._games:
            sample, rules = self._samples[seat.item], self._teams[seat.condition].rules
            with self._agents.playing():
                image = (
                    cast(Questions, self.design.data)
                    .images([sample.image_id])
                    .to(self._agents.device)
                )
            game = Game.start(rules, [sample], image, self.design.spec.seed)
            for move in self.ledger.moves(seat.party, seat.place):
                _reply(self._drawn(game, seat), move, sample)
            self._games[seat.party] = game
        return self._drawn(self._games[seat.party], seat)

    def _drawn(self, game: "Game", seat: Sitting) -> "Game":
        from ....runner.loading import blaming

        if game.turn == "sender":
            choice = self._teams[seat.condition].players["sender"]
            with self._agents.playing(), blaming(choice.component):
                game.step(self._agents.players[choice].draw(game.view()), choice.name)
        return game

    @classmethod
    def report(cls, found: Collected) -> dict[str, Rows]:
        return {"accuracy": people_and_machine(found)}


def _reply(game: "Game", move: Mapping[str, Any], sample: Sample) -> None:
    """For VQA's evaluator an answer is cleaned first, as it skips that for ten equal truths."""
    import torch

    from ..moves import Reading, Request

    typed = move["answer"]
    answer = typed if sample.match == "fair" else normalise(typed) or typed
    game.step(Reading(answers=[answer], raw_answers=[typed]))
    if game.turn:
        xyxy = torch.tensor(move["boxes"], dtype=torch.float32).view(1, len(move["boxes"]), 4)
        stop = torch.tensor([not move["more"]])
        try:
            game.step(Request(xyxy=xyxy, weight=torch.ones(xyxy.shape[:2]), stop=stop))
        except IsqaError as error:  # its own text has the question's id, and its cause's has not
            raise Refused(f"The referee refuses this request: it {error.__cause__}.") from error
