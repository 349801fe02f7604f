"""Training any feedback by policy gradient, since no gradient passes through boxes."""

import random
from collections.abc import Sequence

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import Trained, vqa_accuracy

from ..scenes.questions import Question
from ..scenes.world import SIZE
from .answering import AnsweringRecipe, known_answers
from .games import Played, Table, partner


class FeedbackRecipe(AnsweringRecipe):
    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config, "feedback")
        if min(config.rounds, config.repeats) < 2:
            raise InputError("a feedback needs rounds and repeats of 2 or more to learn from.")
        self.receiver = partner("receiver", config.receiver, self.device)
        sender = partner("sender", config.sender, self.device)
        self.table = Table(config, "feedback", sender=sender, receiver=self.receiver)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        losses: dict[str, Tensor] = {}
        repeats = self.config.repeats
        played, asked = self.batch(rng, losses, repeats)
        reward = self._reward(played, asked).view(-1, repeats)
        # Each game is set against the others of its scene and question.
        advantage = ((reward - reward.mean(1, keepdim=True)) * repeats / (repeats - 1)).flatten()
        policy = reward.new_zeros(())
        for rows, request in played.moves["feedback"]:
            if request.log_prob is None or request.log_prob.shape != (len(rows),):
                raise InputError(
                    f"the feedback {self.config.feedback} must sample its request while it is "
                    "`training`, and give the request's log_prob[B]."
                )
            policy = policy - (advantage[rows] * request.log_prob).sum() / len(advantage)
        return {**losses, "policy": policy}

    def _reward(self, played: Played, asked: Sequence[Question]) -> Tensor:
        """The probability of the right answer at the end, or without logits its accuracy."""
        reward = torch.zeros(len(asked), device=self.device)
        for rows, reading in played.moves["receiver"]:  # a later round replaces an earlier
            truth = [asked[row].answer for row in rows]
            if reading.logits is not None and hasattr(self.receiver, "answers"):
                known = known_answers(self.config.receiver, self.receiver, reading.logits, truth)
                reward[rows] = reading.logits.softmax(1)[
                    range(len(rows)), [*map(known.index, truth)]
                ]
            else:
                pairs = zip(reading.answers, truth, strict=True)
                reward[rows] = reward.new_tensor([vqa_accuracy(said, [t]) for said, t in pairs])
        spent = reward.new_tensor([each.spent for each in played.game.episodes()]) / SIZE**2
        return reward - self.config.cost_weight * spent

    def describe(self) -> Trained:
        return self.trainee.describe(
            self.trained_on(self.config.sender, self.config.receiver),
            "The sender and the receiver that it was trained with flatter it.",
        )
