"""The study task `receive`: a person answers as ISQA's receiver, and also gives the feedback."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, cast

import pandas as pd
from pydantic import Field

from isqa_bench.evaluation.accuracy import normalise
from isqa_bench.results.comparison import PairedScores, compare_family
from isqa_bench.stats.clusters import Clusters
from isqa_bench.store.finished import FinishedRun
from isqa_bench.studies.seat_task import SeatTask
from isqa_bench.studies.study import Study
from isqa_bench.studies.task import Message, Refused, Rows, Seconds, Setup, Sitting, StudyRuns, Task
from isqa_bench_registry.errors import IsqaError

from ..dataset import Questions, Sample
from ..episode import from_record
from ..rules import BOX_COST
from .common import IsqaTask, sketch_url, team_columns

if TYPE_CHECKING:
    from ..referee import Game

MAX_BOXES = 20

_PERCENT = (0, 100)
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
        affordable = 0
        if game.round < rules.rounds:
            affordable = (rules.ceiling(game.round + 1, height * width) - spent) // BOX_COST
        return {
            "question": view.question[0],
            "sketch": sketch_url(view.canvas[0, 0].cpu().numpy()),
            "size": [width, height],
            "round": game.round,
            "rounds": rules.rounds,
            "spent": spent,
            "budget": rules.ceiling(rules.rounds, height * width),
            "boxes": min(affordable, MAX_BOXES),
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
        return {"accuracy": _accuracy_table(runs)}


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


def _accuracy_table(runs: StudyRuns) -> Rows:
    """Compare people with each team of agents, overall and by answer type.

    The agents' score on a question counts as many times as people answered that question.
    """
    table = []
    for condition, teams in enumerate(runs.study.conditions):
        answers = _scored_answers(runs, condition)
        if answers.empty:
            continue
        for machine in (runs.machine[team] for team in teams):
            scores, columns = _scores_by_question(machine), team_columns(machine, _TEAM_KEYS)
            rows = answers.assign(
                machine=answers["item"].map(scores["accuracy"]),
                machine_cost=answers["item"].map(scores["cost"]),
            )
            for answer_type, subset in [("all", rows), *rows.groupby("type")]:
                table.append({**columns, "type": answer_type, **_compare(subset)})
    return table


def _scores_by_question(run: FinishedRun) -> dict[str, dict[str, float]]:
    return {
        metric: {id: row["value"] for id, row in run.scores(metric)[1].items()}
        for metric in ("accuracy", "cost")
    }


def _scored_answers(runs: StudyRuns, condition: int) -> pd.DataFrame:
    """Return a row for each answer under a condition, with its type, accuracy and cost."""
    scores = {run: _scores_by_question(run) for run in set(runs.people.values())}
    rows = []
    for answer in runs.answers:
        if answer.condition == condition:
            run, item = runs.people[answer.party, answer.place], answer.item
            answer_type = run.records[item].fields["sample"]["answer_type"]
            values = {metric: by_question[item] for metric, by_question in scores[run].items()}
            rows.append({"person": answer.party, "item": item, "type": answer_type, **values})
    return pd.DataFrame(rows)


def _compare(rows: pd.DataFrame) -> dict[str, object]:
    images, person_means = Clusters(rows["item"]), rows.groupby("person")["accuracy"].mean()
    pair = PairedScores(images, rows["accuracy"], rows["machine"], _PERCENT)
    [difference] = compare_family({"people": pair}).values()
    return {
        "participants": len(person_means),
        "answers": len(rows),
        "accuracy": images.estimate(rows["accuracy"], _PERCENT),
        "sd": person_means.std(),
        "machine": images.estimate(rows["machine"], _PERCENT),
        "difference": {
            key: getattr(difference, key) for key in ("value", "low", "high", "no_interval")
        },
        "cost": rows["cost"].mean(),
        "machine_cost": rows["machine_cost"].mean(),
    }
