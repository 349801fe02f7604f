"""What the recipes of receivers and feedbacks share: games judged by their answers."""

import random
from collections.abc import Sequence
from typing import Any

from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import InputError, Rules
from isqa_bench.kit import Recipe, answer_accuracy

from .._shared.tensors import log_uniform
from ..scenes.batches import dev_scenes, pictures, train_scenes
from ..scenes.questions import Question, ask
from ..scenes.world import Scene
from .games import Played, Table, check_team
from .trainee import Trainee

_DEV_BATCH = 25


class AnsweringRecipe(Recipe):
    table: Table

    def __init__(self, config: ConfigDict, role: str, **offers: Any) -> None:
        super().__init__(config)
        if config.data:
            raise InputError("this recipe trains on generated scenes, and takes no --data.")
        self.trainee = Trainee(role, config, **offers)
        self.network = self.trainee.network
        check_team(config)

    def batch(
        self, rng: random.Random, losses: dict[str, Tensor], repeats: int = 1
    ) -> tuple[Played, list[Question]]:
        """New games, each played `repeats` times in a row."""
        config = self.config
        scenes = train_scenes(rng, config.batch_size)
        budgets = log_uniform(len(scenes), *config.budgets).tolist()
        return self._play(scenes, budgets, rng, losses, repeats)

    def _play(
        self,
        scenes: Sequence[Scene],
        budgets: Sequence[float],
        rng: random.Random,
        losses: dict[str, Tensor],
        repeats: int = 1,
    ) -> tuple[Played, list[Question]]:
        games = [(scene, ask(scene, rng), own) for scene, own in zip(scenes, budgets, strict=True)]
        games = [game for game in games for _ in range(repeats)]
        images = pictures(scenes).to(self.device).repeat_interleave(repeats, 0)
        rules = [Rules(budget=budget, rounds=self.config.rounds) for _, _, budget in games]
        asked = [question for _, question, _ in games]
        move = self.trainee.mover(images, losses)
        return self.table.play(move, rules, [each[0] for each in games], images, asked, rng), asked

    def evaluate(self) -> dict[str, float]:
        scenes, figures = dev_scenes(self.config.dev_scenes), {}
        for budget in (0.01, 0.03):
            rng, scores = random.Random(0), []
            for start in range(0, len(scenes), _DEV_BATCH):
                some = scenes[start : start + _DEV_BATCH]
                played, _ = self._play(some, [budget] * len(some), rng, {})
                scores += [answer_accuracy(e.answer, e.sample) for e in played.game.episodes()]
            figures[f"Dev accuracy in % at budget {budget}"] = 100 * sum(scores) / len(scores)
        return figures

    def trained_on(self, *partners: str | None) -> str:
        team = " and ".join(filter(None, partners))
        return f"scenes version 1, train split, in {self.config.rounds} round(s) with {team}"


def known_answers(
    name: str, receiver: Any, logits: Tensor | None, needed: Sequence[str]
) -> list[str]:
    """What a receiver's logits are over."""
    known = list(getattr(receiver, "answers", None) or ())
    if logits is None or logits.shape[1:] != (len(known),):
        raise InputError(
            f"the receiver {name} needs a list `answers`, and readings with logits over it."
        )
    if lacking := sorted({*needed} - {*known}):
        raise InputError(f"the receiver {name} lacks the answer {lacking[0]!r} of `scenes`.")
    return known
