"""Training the paper's sender, or any other, on the paper's loss, in the game."""

import random
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from mmengine import ConfigDict
from mmengine.dist import broadcast_object_list
from torch import Tensor

from isqa_bench import FEEDBACKS, RECEIVERS, Drawing, InputError, ReceiverView, Rules, SenderView
from isqa_bench.kit import (
    Learner,
    Recipe,
    Trained,
    answer_loss,
    known_answers,
    line_drawing,
    partner,
)
from isqa_bench_plugins.common.encoders import ENCODERS, distance
from isqa_bench_plugins.common.tensors import log_uniform
from isqa_bench_plugins.isqa.datasets.scenes.batches import Pictured

from .trainee import PaperTrainee
from .training_games import Asked, Partners

_BALANCE = 10  # the paper's f_balance(a) = 10 a
_WITH_STRAY_BOXES = 0.3  # the share of batches that have several rounds, if no feedback is named


class SenderRecipe(Recipe):
    """A subclass supplies the scenes or photos. `needed` are answers that a receiver must know."""

    reference: Callable[[Tensor], Tensor] = staticmethod(line_drawing)
    needed: Sequence[str] = ()

    @classmethod
    def derived(cls, config: Mapping[str, Any]) -> dict[str, Any]:
        share = config["several_rounds"]
        if share is None and config["feedback"]:
            share = 0 if "one-round" in FEEDBACKS.component(config["feedback"]).provides else 1
        elif share is None:
            share = _WITH_STRAY_BOXES
        if type(share) not in (int, float) or not 0 <= share <= 1:
            raise InputError(f"several_rounds={share}: give a share of the batches, from 0 to 1.")
        return {"several_rounds": share}

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        a = config.a
        if not 0 <= a <= 1:
            raise InputError(f"a={a} is outside [0, 1].")
        if config.encoder not in ENCODERS:
            raise InputError(f"unknown encoder {config.encoder!r}. Known: {', '.join(ENCODERS)}.")
        self.trainee = Learner("sender", config) if config.sender else PaperTrainee(config)
        self.network = self.trainee.network
        reads = a < 1 or config.feedback
        self.receiver = partner("receiver", config.receiver if reads else None, self.device)
        feedback = partner("feedback", config.feedback, self.device)
        # Only the last reading has a loss, so the others are made only for a feedback.
        reader = self.receiver if config.feedback else None
        self.partners = Partners(config, reader, feedback)
        self.encoder = None
        if a > 0:
            encoder = ENCODERS[config.encoder]
            weights = config.encoder_weights or encoder.hub_name
            self.encoder = encoder(weights, "encoder_weights").to(self.device)

    @abstractmethod
    def batch(self, rng: random.Random) -> tuple[list[Any], Tensor]:
        """Scenes or photos, and their images. Any further images have only the distance loss."""

    @abstractmethod
    def ask(self, scene: Any, rng: random.Random) -> Asked: ...

    @abstractmethod
    def true_boxes(self, scene: Any) -> tuple[Tensor, Tensor]:
        """With the labels of the receiver's detector."""

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        config = self.config
        scenes, images = self.batch(rng)
        images, more = images.to(self.device), len(images) - len(scenes)
        budgets = log_uniform(len(scenes), *config.budgets).tolist()
        budgets += log_uniform(more, *config.photo_budgets).tolist() if more else []
        chance = [rng.random()]
        broadcast_object_list(chance)  # a batch has the same rounds in every process
        rounds = config.rounds if chance[0] < config.several_rounds else 1
        rules = [Rules(budget=budget, rounds=rounds) for budget in budgets]
        # The further images borrow a scene's boxes, which fall anywhere on them.
        seats = scenes + rng.choices(scenes, k=more)
        # A feedback's boxes serve one question, so then that one alone has a loss.
        asked = [self.ask(each, rng) for each in seats] if config.feedback and rounds > 1 else None
        own: dict[str, Tensor] = {}
        with self.autocast():
            canvas = self.partners.canvas(
                self._drawer(images, own), rules, seats, images, asked, rng
            )
            losses = self._task_losses(canvas[: len(scenes)], scenes, rng, asked)
            if self.encoder is not None:
                weight = _BALANCE * config.a * self.encoder.loss_scale
                losses["distance"] = weight * self._distance(canvas, images)
        return {**losses, **own}

    def _drawer(self, images: Tensor, losses: dict[str, Tensor]) -> Callable[[SenderView], Drawing]:
        if isinstance(self.trainee, Learner):
            return partial(self.trainee.move, losses)
        return self.trainee.mover(images, losses)

    def _task_losses(
        self,
        canvas: Tensor,
        scenes: Sequence[Pictured],
        rng: random.Random,
        asked: Sequence[Asked] | None = None,
    ) -> dict[str, Tensor]:
        config = self.config
        if config.a == 1:
            return {}
        fresh = (self.ask(scene, rng) for scene in scenes for _ in range(config.questions))
        asked = asked[: len(scenes)] if asked else list(fresh)
        questions, answers = [each.text for each in asked], [each.answers for each in asked]
        if "losses" not in RECEIVERS.component(config.receiver).provides:
            return {"answer": self._answer_loss(canvas, questions, answers)}
        truth = [self.true_boxes(scene) for scene in scenes] if config.detection_weight else None
        losses = dict(self.receiver.losses(canvas, questions, answers, truth))
        if "detection" in losses:
            losses["detection"] = config.detection_weight * losses["detection"]
        return losses

    def _answer_loss(
        self, canvas: Tensor, questions: list[str], answers: Sequence[Sequence[str]]
    ) -> Tensor:
        """Through any receiver whose logits are differentiable."""
        view = ReceiverView(
            canvas=canvas.repeat_interleave(len(questions) // len(canvas), 0),
            question=questions,
            round=1,
            rounds=1,
            seed=torch.randint(2**31, [len(questions)], device=canvas.device),
        )
        logits = self.receiver.read(view).logits
        needed = [each for own in answers for each in own if each in self.needed]
        known = known_answers(self.config.receiver, self.receiver, logits, needed)
        return answer_loss(logits.float(), known, answers)

    def _distance(self, canvas: Tensor, images: Tensor) -> Tensor:
        assert self.encoder is not None
        with torch.no_grad():
            reference = self.encoder(1 - self.reference(images))
        return distance(self.encoder(canvas), reference).mean()

    def dev_losses(
        self,
        scenes: Sequence[Any],
        pictures: Callable[[Sequence[Any]], Tensor],
        budgets: Sequence[float],
        batch_size: int,
    ) -> dict[str, float]:
        figures: dict[str, list[float]] = {}
        for budget in budgets:
            rng = random.Random(0)
            for start in range(0, len(scenes), batch_size):
                batch = scenes[start : start + batch_size]
                images = pictures(batch).to(self.device)
                rules = [Rules(budget=budget, rounds=1)] * len(batch)
                canvas = self.partners.canvas(
                    self._drawer(images, {}), rules, batch, images, None, rng
                )
                losses = self._task_losses(canvas, batch, rng)
                if self.encoder is not None:
                    losses[self.config.encoder] = self._distance(canvas, images)
                for name, loss in losses.items():
                    label = f"Dev {name} loss at budget {budget}"
                    figures.setdefault(label, []).append(loss.item())
        return {name: sum(values) / len(values) for name, values in figures.items()}

    def declare(self, trained_on: str, side: int) -> Trained:
        config = self.config
        teachers = [f"the receiver {config.receiver}"] * (self.receiver is not None)
        share = config.several_rounds if config.rounds > 1 else 0
        teachers += [f"the feedback {config.feedback}"] * bool(config.feedback and share)
        boxes = (
            f"feedback from {config.feedback}"
            if config.feedback
            else "boxes that ignore the question"
        )
        rounds = f"{100 * share:g}% of its batches had {config.rounds} rounds, with {boxes}. "
        teachers += [f"the distance through {config.encoder}"] * (self.encoder is not None)
        return self.trainee.describe(
            f"{trained_on}, with {' and '.join(teachers)}",
            "Trained at {} px on budgets from {} to {}. ".format(side, *config.budgets)
            + (rounds if share else "Every batch had one round, and 0% had feedback. ")
            + "A receiver or judge that it was trained with flatters it.",
        )
