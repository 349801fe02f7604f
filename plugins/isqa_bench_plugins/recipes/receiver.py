"""Training any receiver on the paper's answer loss, in the game."""

import random

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench.kit import Trained

from ..mcan.network import answer_loss
from ..mcan.vocabulary import vocabulary
from ..scenes.questions import ANSWERS
from .answering import AnsweringRecipe, known_answers
from .games import Table, partner


class ReceiverRecipe(AnsweringRecipe):
    def __init__(self, config: ConfigDict) -> None:
        words = vocabulary(random.Random(0))
        super().__init__(config, "receiver", answers=list(ANSWERS), words=words)
        others = {role: partner(role, config[role], self.device) for role in ("sender", "feedback")}
        self.table = Table(config, "receiver", receiver=self.network, **others)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        losses: dict[str, Tensor] = {}
        played, asked = self.batch(rng, losses)
        rounds = []
        for rows, reading in played.moves["receiver"]:
            truth = [asked[row].answer for row in rows]
            known = known_answers(self.config.receiver, self.network, reading.logits, truth)
            rounds.append(answer_loss(reading.logits, known, [[each] for each in truth]))
        return {**losses, "answer": torch.stack(rounds).mean()}

    def describe(self) -> Trained:
        return self.trainee.describe(
            self.trained_on(
                self.config.sender, self.config.feedback if self.config.rounds > 1 else None
            ),
            "It knows only the answers of `scenes`, and flatters the sender that it trained with.",
            requires=("scene-questions",),
        )
