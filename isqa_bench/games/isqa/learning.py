"""Training in ISQA: answers teach the sender and the receiver, and their reward the feedback."""

import math
import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.evaluation.logits import answer_loss, known_answers
from isqa_bench.interfaces.learning import Lesson
from isqa_bench_registry.errors import InputError

from .dataset import Questions
from .feedback_view import feedback_view
from .moves import Reading
from .referee import Game
from .roles import Receiver
from .rules import Rules
from .samples import Sample

# For each seat, its moves with the rows of the games that were still playing.
Moves = Mapping[str, list[tuple[list[int], Any]]]


def play_out(
    game: Game,
    move: Callable[[str, Any], Any],
    gradients: Collection[str],
    receiver: Receiver | None = None,
    truth: Sequence[Sample] = (),
) -> Moves:
    """Play to the end by `move(seat, view)`, and return each seat's moves with their games' rows.

    Only the seats in `gradients` have any. The feedback's view is completed from `receiver`, and
    for an oracle from `truth`, the games' samples.
    """
    moves: dict[str, list[tuple[list[int], Any]]] = {"sender": [], "receiver": [], "feedback": []}
    while seat := game.turn:
        view, rows = game.view(), game.playing
        if seat == "receiver":
            seen = view
        elif seat == "feedback" and receiver is not None:
            view = feedback_view(view, receiver, seen, [truth[row] for row in rows if truth])
        with torch.set_grad_enabled(torch.is_grad_enabled() and seat in gradients):
            made = move(seat, view)
        game.step(made)
        moves[seat].append((rows, made))
    return moves


def losses(lesson: Lesson[Rules, Questions], rng: random.Random) -> dict[str, Tensor]:
    config, learners, team = lesson.config, {*lesson.learners}, lesson.team
    repeats = config["repeats"] if "feedback" in learners else 1
    if "feedback" in learners and min(lesson.rules.rounds, repeats) < 2:
        raise InputError("a feedback needs rounds and repeats of 2 or more to learn from.")
    chosen = rng.choices(lesson.data.samples, k=config["batch_size"])
    images = lesson.data.images([each.image_id for each in chosen]).to(config["device"])
    games = [(each, _rules(lesson, rng)) for each in chosen]
    games = [game for game in games for _ in range(repeats)]
    samples = [replace(each, id=f"{each.id}/{row}") for row, (each, _) in enumerate(games)]
    images = images.repeat_interleave(repeats, 0)
    game = Game.start([rules for _, rules in games], samples, images, rng.getrandbits(31))
    truth = samples if "truth" in team["feedback"].component.requires else ()
    gradients = learners | ({"receiver"} if "sender" in learners else set())
    moves = play_out(game, lesson.move, gradients, team["receiver"].player, truth)
    found = {}
    if learners & {"sender", "receiver"}:
        rounds = [
            _answer_loss(lesson, [samples[e] for e in rows], r) for rows, r in moves["receiver"]
        ]
        found["answer"] = torch.stack(rounds).mean()
    if "feedback" in learners:
        cost = images.new_tensor(game.spent) / images[0, 0].numel()
        reward = _reward(lesson, samples, moves) - config["cost_weight"] * cost
        found["policy"] = _policy_loss(reward.view(-1, repeats), moves, team["feedback"].name)
    return found


def _rules(lesson: Lesson[Rules, Questions], rng: random.Random) -> Rules:
    if not (budgets := lesson.config["budgets"]):
        return lesson.rules
    return replace(lesson.rules, budget=math.exp(rng.uniform(*map(math.log, budgets))))


def _known(
    lesson: Lesson[Rules, Questions], samples: Sequence[Sample], logits: Tensor | None
) -> list[str]:
    receiver, choices = lesson.team["receiver"], getattr(lesson.data.suite, "choices", ())
    needed = {answer for each in samples for answer in each.answers} & {*choices}
    return known_answers(receiver.name, receiver.player, logits, needed)


def _answer_loss(
    lesson: Lesson[Rules, Questions], samples: Sequence[Sample], reading: Reading
) -> Tensor:
    known = _known(lesson, samples, reading.logits)
    assert reading.logits is not None
    return answer_loss(reading.logits, known, [each.answers for each in samples])


@torch.no_grad()
def _reward(lesson: Lesson[Rules, Questions], samples: Sequence[Sample], moves: Moves) -> Tensor:
    """The probability of a right answer at the end, or without logits the answer's accuracy."""
    reward = torch.zeros(len(samples), device=lesson.config["device"])
    for rows, reading in moves["receiver"]:  # a later round replaces an earlier
        own = [samples[row] for row in rows]
        if reading.logits is not None and hasattr(lesson.team["receiver"].player, "answers"):
            known = _known(lesson, own, reading.logits)
            right = reward.new_tensor([[answer in e.answers for answer in known] for e in own])
            reward[rows] = (reading.logits.to(right.device).softmax(1) * right).sum(1)
        else:
            reward[rows] = reward.new_tensor([*map(answer_accuracy, reading.answers, own)])
    return reward


def _policy_loss(reward: Tensor, moves: Moves, name: str) -> Tensor:
    """No gradient passes through boxes. Each game is set against the repeats in its row."""
    repeats = reward.shape[1]
    advantage = ((reward - reward.mean(1, keepdim=True)) * repeats / (repeats - 1)).flatten()
    policy = reward.new_zeros(())
    for rows, request in moves["feedback"]:
        if request.log_prob is None or request.log_prob.shape != (len(rows),):
            raise InputError(
                f"the feedback {name} must sample its request while it is `training`, and give "
                "the request's log_prob[B]. In a team, --freeze feedback leaves it as it is."
            )
        policy = policy - (advantage[rows] * request.log_prob.to(reward.device)).sum() / len(
            advantage
        )
    return policy
