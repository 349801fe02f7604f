"""A person as ISQA's receiver, who also gives the feedback."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, cast

from pydantic import Field

from isqa_bench.evaluation.accuracy import normalise
from isqa_bench.studies.seat_task import SeatTask
from isqa_bench.studies.study import Study
from isqa_bench.studies.task import Collected, Message, Refused, Rows, Seconds, Sitting, Task
from isqa_bench_registry.errors import IsqaError

from ..dataset import Questions
from ..records import from_record
from ..rules import BOX_COST
from ..samples import Sample
from .receiving_report import people_and_machine
from .sketches import sketch_url
from .task import IsqaTask

if TYPE_CHECKING:
    from isqa_bench.studies.design import Design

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


class Receive(IsqaTask, SeatTask):
    seats = ("receiver", "feedback")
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
        # As the machine had them, so that both are scored alike.
        self._samples = {id: from_record(e).sample for id, e in study.machine(0).records.items()}
        self._games: dict[int, Game] = {}

    def view(self, seat: Sitting) -> dict[str, Any]:
        game = self._game(seat)
        seen, rules = game.view(), self.rules(seat)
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
        game, rounds = self._game(seat), self.rules(seat).rounds
        self.require_round(seat, message.round)
        if message.more and game.round == rounds:
            raise Refused("This is the last round.")
        if not message.more and not message.answer.strip():
            raise Refused("Type an answer, or your best guess.")
        self.forget(seat.party)  # until the move is found good, and is stored
        _reply(game, message.model_dump(), self._samples[seat.item])
        self.record(
            seat, message, None if message.more else game.episodes()[0], typed=message.answer
        )
        if message.more:
            self._games[seat.party] = game

    def forget(self, party: int) -> None:
        self._games.pop(party, None)

    def _game(self, seat: Sitting) -> "Game":
        """At the receiver's turn. One that is not in memory is played again from its moves."""
        from ..referee import Game

        if seat.party not in self._games:
            sample, rules = self._samples[seat.item], self.rules(seat)
            with self.agents(seat):
                image = cast(Questions, self.data).images([sample.image_id]).to(self.device)
            game = Game.start(rules, [sample], image, self.seed)
            for move in self.moves(seat):
                _reply(self._drawn(game, seat), move, sample)
            self._games[seat.party] = game
        return self._drawn(self._games[seat.party], seat)

    def _drawn(self, game: "Game", seat: Sitting) -> "Game":
        if game.turn == "sender":
            with self.agents(seat) as team:
                with team["sender"].answering_for(f"round {game.round}"):
                    drawing = team["sender"].player.draw(game.view())
                game.step(drawing, team["sender"].name)
        return game

    @classmethod
    def report(cls, found: Collected) -> dict[str, Rows]:
        return {"accuracy": people_and_machine(found)}


def _reply(game: "Game", move: Mapping[str, Any], sample: Sample) -> None:
    """For VQA's evaluator an answer is cleaned first, as it skips that for ten equal truths."""
    import torch

    from isqa_bench.channel.messages import Request

    from ..moves import Reading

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
