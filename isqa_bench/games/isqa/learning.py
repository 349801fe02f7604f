"""Training a team in ISQA.

The sender and the receiver learn from the answer loss, and optionally from the loss of the
receiver's detector. No gradient passes through boxes, so the feedback learns by REINFORCE, with a
right answer as its reward.
"""

import math
import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor

from isqa_bench.channel.batches import select_rows
from isqa_bench.channel.messages import Request
from isqa_bench.channel.rules import bits_per_pixel, reads_of
from isqa_bench.channel.views import SenderView
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.evaluation.logits import answer_loss, known_answers
from isqa_bench.interfaces.learning import Lesson
from isqa_bench_registry.errors import InputError

from .dataset import Questions, Sample, distinct_image_ids
from .referee import Game, Move
from .roles import FeedbackView, Receiver, ReceiverView
from .rules import Rules
from .table import feedback_view

_DETECTION_WEIGHT = 3.0
_QUESTIONS = 4  # about each image, which share its first drawing

IsqaLesson = Lesson[Rules, Questions]
# Each seat's moves in order, with the rows of the episodes that were still playing.
Moves = Mapping[str, list[tuple[list[int], Any]]]


def play_out(
    game: Game,
    move: Callable[[str, Any], Move],
    gradients: Collection[str],
    receiver: Receiver | None = None,
    truth: Sequence[Sample] = (),
) -> Moves:
    """Play to the end by `move(seat, view)`, and return each seat's moves with their rows.

    Gradients are on only for the seats in `gradients`. The feedback's view is completed from
    `receiver`, and for an oracle from `truth`, which holds the episodes' samples.
    """
    moves: Moves = {"sender": [], "receiver": [], "feedback": []}
    while seat := game.turn:
        view, rows = game.view(), game.playing
        if seat == "receiver":
            receiver_view = view
        elif seat == "feedback" and receiver is not None:
            playing = [truth[row] for row in rows] if truth else []
            view = feedback_view(view, receiver, receiver_view, playing)
        with torch.set_grad_enabled(torch.is_grad_enabled() and seat in gradients):
            action = move(seat, view)
        game.step(action)
        moves[seat].append((rows, action))
    return moves


def losses(lesson: IsqaLesson, rng: random.Random) -> dict[str, Tensor]:
    """Play one batch, and return the losses `answer`, `detection` and `policy` that apply."""
    config, learners, team = lesson.config, set(lesson.learners), lesson.team
    repeats = config["repeats"] if "feedback" in learners else 1
    if "feedback" in learners and min(lesson.rules.rounds, repeats) < 2:
        raise InputError(
            f"the feedback {team['feedback'].name} needs rounds and repeats of 2 or more to learn "
            "from."
        )
    game, samples, canvas_ids = _start_batch(lesson, repeats, rng)
    truth = samples if "truth" in team["feedback"].component.requires else ()
    gradients = learners | {"receiver"} if "sender" in learners else learners
    mover = _Mover(lesson, game, samples, canvas_ids)
    moves = play_out(game, mover.move, gradients, team["receiver"].player, truth)
    named_losses = {name: torch.stack(terms).mean() for name, terms in mover.losses.items()}
    if learners & {"sender", "receiver"}:
        named_losses["answer"] = _rounds_loss(lesson, samples, moves)
    reward = _reward(lesson, samples, moves)
    lesson.log("reward", reward.mean())
    if "feedback" in learners:
        whole = lesson.data.pixels  # what it costs to ink the whole canvas
        if lesson.rules.max_bits:
            whole *= bits_per_pixel(lesson.rules.binary)
        reward -= config["cost_weight"] * (reward.new_tensor(game.spent) / whole)
        feedback = team["feedback"].name
        named_losses["policy"] = _policy_loss(reward.view(-1, repeats), moves, feedback)
    return named_losses


class _Mover:
    """Calls the agents of one batch, and collects the detector's loss of each round in `losses`."""

    def __init__(
        self, lesson: IsqaLesson, game: Game, samples: Sequence[Sample], canvas_ids: list[int]
    ) -> None:
        self._lesson, self._game = lesson, game
        self._samples, self._canvas_ids = samples, canvas_ids
        self.losses: dict[str, list[Tensor]] = {}

    def move(self, seat: str, view: Any) -> Move:
        playing = [self._samples[row] for row in self._game.playing]
        if seat == "sender":
            return self._draw(view)
        return self._read(view, playing) if seat == "receiver" else self._request(view, playing)

    def _draw(self, view: SenderView) -> Move:
        """Make the first drawing once for all the episodes that share an image and a budget."""
        rows = self._canvas_ids
        if view.round > 1 or len(set(rows)) == len(rows):
            return cast(Move, self._lesson.move("sender", view))
        firsts = [rows.index(id) for id in dict.fromkeys(rows)]
        drawing: Move = self._lesson.move("sender", select_rows(view, firsts, len(rows)))
        return select_rows(drawing, rows, len(firsts))

    def _read(self, view: ReceiverView, playing: Sequence[Sample]) -> Move:
        lesson, weight = self._lesson, _detection_weight(self._lesson.config)
        is_scored = lesson.config.get("loss_on") != "last" or view.round == view.rounds
        if not (weight and is_scored and torch.is_grad_enabled()):
            return cast(Move, lesson.move("receiver", view))
        receiver, suite = lesson.team["receiver"], lesson.data.suite
        if not (hasattr(suite, "objects") and hasattr(receiver.player, "read_with_losses")):
            if lesson.config["detection_weight"] is None:  # Only the answers can teach it.
                return cast(Move, lesson.move("receiver", view))
            raise InputError(
                "detection_weight needs a suite with true boxes, and a receiver with the method "
                f"read_with_losses, such as mcan. The receiver is {receiver.name}."
            )
        objects = suite.objects(distinct_image_ids(playing), None)
        by_row = [objects.get(sample.image_id, ()) for sample in playing]
        reading, terms = receiver.player.read_with_losses(view, by_row)
        for name, loss in terms.items():
            self.losses.setdefault(name, []).append(weight * loss)
        return cast(Move, reading)

    def _request(self, view: FeedbackView, playing: Sequence[Sample]) -> Move:
        """Return the feedback's request, without the boxes of episodes that are answered well."""
        request: Request = self._lesson.move("feedback", view)
        if (threshold := self._lesson.config.get("satisfied_above")) is None:
            return request
        logits = view.reading.logits
        is_right = _is_right(self._lesson, playing, logits)
        assert logits is not None
        unsure = (logits.detach().sigmoid() * is_right).amax(1, keepdim=True) <= threshold
        return replace(request, weight=request.weight * unsure.to(request.weight.device))


def _detection_weight(config: Mapping[str, Any]) -> float:
    """Return the weight of the detector's loss, which by default counts if the detector learns."""
    if (weight := config.get("detection_weight")) is not None:
        return float(weight)
    return _DETECTION_WEIGHT if config.get("train_detector") else 0


def _start_batch(
    lesson: IsqaLesson, repeats: int, rng: random.Random
) -> tuple[Game, list[Sample], list[int]]:
    """Sample images with their questions and rules, and start `repeats` adjacent episodes of each.

    The last list numbers each episode's image in the batch. If the feedback learns, every episode
    has its own number, since a sender that samples must vary between the repeats.
    """
    data, is_rewarded = lesson.data, "feedback" in lesson.learners
    chosen = rng.choices(data.samples, k=lesson.config["batch_size"])
    default = 1 if is_rewarded or "questions" not in lesson.config else _QUESTIONS
    more = (lesson.config.get("questions") or default) - 1
    samples, rules, image_rows = list[Sample](), list[Rules](), list[int]()
    for row, first in enumerate(chosen):
        image_rules, questions = _sample_rules(lesson, rng), [first]
        if more:
            others = [sample for sample in data.by_image[first.image_id] if sample is not first]
            questions += rng.sample(others, min(more, len(others)))
        for sample in questions:
            for _ in range(repeats):
                samples.append(replace(sample, id=f"{sample.id}/{len(samples)}"))  # for its seeds
                rules.append(image_rules)
                image_rows.append(row)
    images = data.images([sample.image_id for sample in chosen]).to(lesson.config["device"])
    reads = reads_of(lesson.team["receiver"].component.provides)
    game = Game.start(rules, samples, images[image_rows], rng.getrandbits(31), reads)
    return game, samples, list(range(len(samples))) if is_rewarded else image_rows


def _sample_rules(lesson: IsqaLesson, rng: random.Random) -> Rules:
    """Return the rules with a budget drawn log-uniformly, if the config has a range `budgets`."""
    if lesson.rules.max_bits or not (budgets := lesson.config["budgets"]):
        return lesson.rules
    return replace(lesson.rules, budget=math.exp(rng.uniform(*map(math.log, budgets))))


def _vocabulary(lesson: IsqaLesson, samples: Sequence[Sample], logits: Tensor | None) -> list[str]:
    """Return the receiver's answers, which must include those of the suite's fixed `choices`."""
    receiver, choices = lesson.team["receiver"], getattr(lesson.data.suite, "choices", ())
    needed = {answer for sample in samples for answer in sample.answers} & set(choices)
    return known_answers(receiver.name, receiver.player, logits, needed)


def _is_right(lesson: IsqaLesson, samples: Sequence[Sample], logits: Tensor | None) -> Tensor:
    """Return which of the receiver's answers [B,A] are true."""
    vocabulary = _vocabulary(lesson, samples, logits)
    assert logits is not None
    return logits.new_tensor(
        [[word in sample.answers for word in vocabulary] for sample in samples]
    )


def _rounds_loss(lesson: IsqaLesson, samples: Sequence[Sample], moves: Moves) -> Tensor:
    """Return the mean answer loss of every round or, under `loss_on=last`, of the final answers."""
    scored = []
    for rows, reading in moves["receiver"]:
        vocabulary = _vocabulary(lesson, [samples[row] for row in rows], reading.logits)
        scored.append((rows, reading.logits))
    if lesson.config.get("loss_on") == "last":
        last = {
            row: scores for rows, logits in scored for row, scores in zip(rows, logits, strict=True)
        }
        scored = [(list(last), torch.stack(list(last.values())))]
    by_round = [
        answer_loss(logits, vocabulary, [samples[row].answers for row in rows])
        for rows, logits in scored
    ]
    return torch.stack(by_round).mean()


@torch.no_grad()
def _reward(lesson: IsqaLesson, samples: Sequence[Sample], moves: Moves) -> Tensor:
    """Return the final probability of a right answer or, without logits, the final accuracy."""
    reward = torch.zeros(len(samples), device=lesson.config["device"])
    for rows, reading in moves["receiver"]:  # a later round replaces an earlier one
        playing = [samples[row] for row in rows]
        if reading.logits is not None and hasattr(lesson.team["receiver"].player, "answers"):
            is_right = _is_right(lesson, playing, reading.logits)
            reward[rows] = (reading.logits.softmax(1) * is_right).sum(1).to(reward.device)
        else:
            reward[rows] = reward.new_tensor(list(map(answer_accuracy, reading.answers, playing)))
    return reward


def _policy_loss(reward: Tensor, moves: Moves, name: str) -> Tensor:
    """Return the REINFORCE loss for reward[questions, repeats], with a leave-one-out baseline."""
    repeats = reward.shape[1]
    advantage = ((reward - reward.mean(1, keepdim=True)) * repeats / (repeats - 1)).flatten()
    loss = reward.new_zeros(())
    for rows, request in moves["feedback"]:
        if request.log_prob is None or request.log_prob.shape != (len(rows),):
            raise InputError(
                f"the feedback {name} must sample its request while it is `training`, and give "
                "the request's log_prob[B]. In a team, --freeze feedback leaves it as it is."
            )
        log_prob = request.log_prob.to(reward.device)
        loss = loss - (advantage[rows] * log_prob).sum() / len(advantage)
    return loss
