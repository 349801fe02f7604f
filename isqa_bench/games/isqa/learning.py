"""Training a team in ISQA.

The sender and the receiver learn from the answer loss. No gradient passes through boxes, so the
feedback learns by REINFORCE, with a right answer as its reward.
"""

import math
import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from isqa_bench.channel.rules import bits_per_pixel, reads_of
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.evaluation.logits import answer_loss, known_answers
from isqa_bench.interfaces.learning import Lesson
from isqa_bench_registry.errors import InputError

from .dataset import Questions, Sample
from .referee import Game, Move
from .roles import Reading, Receiver
from .rules import Rules
from .table import feedback_view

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
    """Play one batch, and return the losses `answer` and `policy` of the seats that learn."""
    config, learners, team = lesson.config, set(lesson.learners), lesson.team
    repeats = config["repeats"] if "feedback" in learners else 1
    if "feedback" in learners and min(lesson.rules.rounds, repeats) < 2:
        raise InputError("a feedback needs rounds and repeats of 2 or more to learn from.")
    game, samples = _start_batch(lesson, repeats, rng)
    truth = samples if "truth" in team["feedback"].component.requires else ()
    gradients = learners | {"receiver"} if "sender" in learners else learners
    moves = play_out(game, lesson.move, gradients, team["receiver"].player, truth)
    named_losses = {}
    if learners & {"sender", "receiver"}:
        by_round = [
            _answer_loss(lesson, [samples[row] for row in rows], reading)
            for rows, reading in moves["receiver"]
        ]
        named_losses["answer"] = torch.stack(by_round).mean()
    if "feedback" in learners:
        reward = _reward(lesson, samples, moves)
        whole = lesson.data.pixels  # what it costs to ink the whole canvas
        if lesson.rules.max_bits:
            whole *= bits_per_pixel(lesson.rules.binary)
        reward -= config["cost_weight"] * (reward.new_tensor(game.spent) / whole)
        feedback = team["feedback"].name
        named_losses["policy"] = _policy_loss(reward.view(-1, repeats), moves, feedback)
    return named_losses


def _start_batch(lesson: IsqaLesson, repeats: int, rng: random.Random) -> tuple[Game, list[Sample]]:
    """Sample questions and their rules, and start `repeats` adjacent episodes for each."""
    questions = rng.choices(lesson.data.samples, k=lesson.config["batch_size"])
    images = lesson.data.images([sample.image_id for sample in questions])
    images = images.to(lesson.config["device"]).repeat_interleave(repeats, 0)
    question_rules = [_sample_rules(lesson, rng) for _ in questions]
    samples, rules = [], []
    for row in range(len(images)):
        sample = questions[row // repeats]
        samples.append(replace(sample, id=f"{sample.id}/{row}"))  # so that each has its own seeds
        rules.append(question_rules[row // repeats])
    reads = reads_of(lesson.team["receiver"].component.provides)
    return Game.start(rules, samples, images, rng.getrandbits(31), reads), samples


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


def _answer_loss(lesson: IsqaLesson, samples: Sequence[Sample], reading: Reading) -> Tensor:
    vocabulary = _vocabulary(lesson, samples, reading.logits)
    assert reading.logits is not None
    return answer_loss(reading.logits, vocabulary, [sample.answers for sample in samples])


@torch.no_grad()
def _reward(lesson: IsqaLesson, samples: Sequence[Sample], moves: Moves) -> Tensor:
    """Return the final probability of a right answer or, without logits, the final accuracy."""
    reward = torch.zeros(len(samples), device=lesson.config["device"])
    for rows, reading in moves["receiver"]:  # a later round replaces an earlier one
        playing = [samples[row] for row in rows]
        if reading.logits is not None and hasattr(lesson.team["receiver"].player, "answers"):
            vocabulary = _vocabulary(lesson, playing, reading.logits)
            is_right = reward.new_tensor(
                [[answer in sample.answers for answer in vocabulary] for sample in playing]
            )
            reward[rows] = (reading.logits.to(reward.device).softmax(1) * is_right).sum(1)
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
