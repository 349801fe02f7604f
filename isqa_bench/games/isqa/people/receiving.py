"""The study task `receive`: a person answers as ISQA's receiver, and also gives the feedback."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, cast

from pydantic import Field

from isqa_bench.evaluation.accuracy import normalise
from isqa_bench.studies.baselines import baseline_table
from isqa_bench.studies.seat_task import SeatTask
from isqa_bench.studies.study import Study
from isqa_bench.studies.task import Message, Refused, Rows, Seconds, Setup, Sitting, StudyRuns, Task
from isqa_bench_registry.errors import IsqaError

from ..dataset import Questions, Sample
from ..episode import from_record
from ..rules import FREE_BOXES
from .common import IsqaTask, sketch_url

if TYPE_CHECKING:
    from ..referee import Game

MAX_BOXES = 20

_TEAM_KEYS = ("sender", "budget", "rounds", "receiver", "feedback")

_Box = Annotated[list[Annotated[float, Field(ge=0, le=1e5)]], Field(min_length=4, max_length=4)]


class Reply(Message):
    """A person's move: a final answer, or a request for `more` ink in some boxes or anywhere."""

    round: int
    answer: Annotated[str, Field(max_length=100)]
    more: bool = False
    boxes: Annotated[list[_Box], Field(max_length=MAX_BOXES)] = []
    seconds: Seconds = 0


class Receive(IsqaTask, SeatTask):
    """The task of the ISQA paper's Table 2, which compares people with a receiver agent."""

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

    def __init__(self, setup: Setup, study: Study) -> None:
        super().__init__(setup, study)
        # The questions come from the agents' run, so that people and agents are scored alike.
        records = study.machine(0).records
        self._samples = {id: from_record(record).sample for id, record in records.items()}
        self._games: dict[int, Game] = {}

    def view(self, seat: Sitting) -> dict[str, object]:
        game = self._game(seat)
        view, rules = game.view(), self.rules(seat)
        height, width = view.canvas.shape[-2:]
        spent = game.spent[0]
        affordable, box_cost = 0, rules.box_cost((height, width))
        if game.round < rules.rounds:
            left = rules.ceiling(game.round + 1, height * width) - spent
            affordable = left // box_cost if box_cost else FREE_BOXES
        return {
            "question": view.question[0],
            "sketch": sketch_url(view.canvas[0, 0].cpu().numpy()),
            "size": [width, height],
            "round": game.round,
            "rounds": rules.rounds,
            "spent": spent,
            "budget": rules.ceiling(rules.rounds, height * width),
            "boxes": min(affordable, MAX_BOXES),
            "box_cost": box_cost,
            "choices": self.study.terms["choices"],
        }

    def take(self, seat: Sitting, message: Reply) -> None:
        game, rounds = self._game(seat), self.rules(seat).rounds
        self.require_round(seat, message.round)
        if message.more and game.round == rounds:
            raise Refused("This is the last round.")
        if not message.more and not message.answer.strip():
            raise Refused("Type an answer, or your best guess.")
        self.forget(seat.party)  # the referee is kept only once the move is accepted and stored
        _play_reply(game, self._samples[seat.item], message.answer, message.more, message.boxes)
        episode = None if message.more else game.episodes()[0]
        self.record(seat, message, episode, typed=message.answer)
        if message.more:
            self._games[seat.party] = game

    def forget(self, party: int) -> None:
        self._games.pop(party, None)

    def _game(self, seat: Sitting) -> "Game":
        """Return the referee at the receiver's turn, replaying the stored moves if need be."""
        from ..referee import Game

        if seat.party not in self._games:
            sample, rules = self._samples[seat.item], self.rules(seat)
            with self.agents(seat):
                image = cast(Questions, self.data).images([sample.image_id]).to(self.device)
            game = Game.start(rules, [sample], image, self.seed)
            for move in self.moves(seat):
                self._let_sender_draw(game, seat)
                _play_reply(game, sample, move["answer"], move["more"], move["boxes"])
            self._games[seat.party] = game
        self._let_sender_draw(self._games[seat.party], seat)
        return self._games[seat.party]

    def _let_sender_draw(self, game: "Game", seat: Sitting) -> None:
        if game.turn == "sender":
            with self.agents(seat) as team:
                with team["sender"].answering_for(f"round {game.round}"):
                    drawing = team["sender"].player.draw(game.view())
                game.step(drawing, team["sender"].name)

    @classmethod
    def report(cls, runs: StudyRuns) -> dict[str, Rows]:
        table = baseline_table(
            runs,
            _TEAM_KEYS,
            ("accuracy", "cost"),
            lambda record: record.fields["sample"]["answer_type"],
        )
        return {"accuracy": table}


def _play_reply(
    game: "Game", sample: Sample, typed: str, more: bool, boxes: Sequence[Sequence[float]]
) -> None:
    """Step the referee with a person's answer and then, if it asks for one, their request."""
    import torch

    from isqa_bench.channel.messages import Request

    from ..roles import Reading

    # VQA's evaluator skips its cleaning when all ten true answers agree, so it is done here.
    answer = typed if sample.match == "fair" else normalise(typed) or typed
    game.step(Reading(answers=[answer], raw_answers=[typed]))
    if game.turn:
        xyxy = torch.tensor(boxes, dtype=torch.float32).view(1, len(boxes), 4)
        stop = torch.tensor([not more])
        try:
            game.step(Request(xyxy=xyxy, weight=torch.ones(xyxy.shape[:2]), stop=stop))
        except IsqaError as error:
            # The error names the question's id, so the page gets only its cause.
            raise Refused(f"The referee refuses this request: it {error.__cause__}.") from error
