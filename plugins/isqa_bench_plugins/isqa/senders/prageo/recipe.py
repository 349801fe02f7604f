"""Training a sender on the ISQA paper's loss, by playing episodes with frozen partners.

The loss is the receiver's answer loss (L1) plus 10 a times the perceptual distance to the line
drawing (L2). At a = 1 it is the distance alone. `dataset_recipes` supplies the training data.
"""

import random
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import torch
from mmengine import ConfigDict
from mmengine.dist import broadcast_object_list
from torch import Tensor

from isqa_bench import (
    FEEDBACKS,
    RECEIVERS,
    SENDERS,
    Drawing,
    Game,
    InputError,
    Reading,
    ReceiverView,
    Request,
    Rules,
    Sample,
    SenderView,
)
from isqa_bench.kit import (
    Learner,
    Recipe,
    Trained,
    answer_loss,
    known_answers,
    line_drawing,
    partner,
    play_out,
    select_pixels,
)
from isqa_bench_plugins.common.encoders import ENCODERS, distance
from isqa_bench_plugins.common.tensors import log_uniform
from isqa_bench_plugins.isqa.datasets.scenes.batches import Pictured, stray_boxes
from isqa_bench_plugins.isqa.declaration_helpers import ISQA_AUTHORS, ISQA_PAPER
from isqa_bench_plugins.isqa.recipes.photos import TrainingQuestion

from .informative import BLOCKS, WIDTH, Informative
from .lines import LineGenerator
from .sender import PraGeoSender, saturation_penalty

_BALANCE = 10  # the paper's f_balance(a) = 10 a
_RANDOM_BOX_SHARE = 0.3  # the share of batches that have several rounds, if no feedback is named
_MIXED_AIM = " so that the receiver answers right and the sketch still looks like a line drawing"
_AIMS = {
    0: " so that the receiver answers right, however the sketch looks",
    1: ", from a line drawer's frozen features, and keeps closest to that line drawing",
}

_Scene = TypeVar("_Scene", bound=Pictured)  # a generated scene or a photo


class PraGeoLearner:
    """The paper's sender in training, initialised from the line-drawing network `config.lines`."""

    def __init__(self, config: ConfigDict) -> None:
        # If the network is also the reference, one setting of its weights serves both roles.
        params = config.reference_params if config.lines == config.get("reference") else {}
        lines = SENDERS.build({**params, "type": config.lines})
        shape = SENDERS.component(config.lines).params
        if isinstance(lines, Informative):
            shape = {"width": WIDTH, "blocks": BLOCKS, "published": True}
        elif not isinstance(lines, LineGenerator):
            raise InputError(
                f"lines={config.lines}: give informative, or a model from `isqa-bench train lines`."
            )
        self.params = {"a": float(config.a), **shape, "unet": list(config.unet)}
        self.network = PraGeoSender(**self.params, weights=None)
        self.network.start_from(lines)

    def drawer(self, images: Tensor, losses: dict[str, Tensor]) -> Callable[[SenderView], Drawing]:
        """Return a `draw` for one batch, which adds its saturation penalty to `losses`."""
        batch_features = self.network.fuse(images)  # once, for all rounds

        def draw(view: SenderView) -> Drawing:
            all_playing = len(view.image) == len(images)
            features = batch_features if all_playing else self.network.fuse(view.image)
            logits = self.network.sketch(features, view.level, view.image)
            losses["ceiling"] = losses.get("ceiling", 0) + saturation_penalty(logits) / len(images)
            ink = select_pixels(logits.sigmoid(), view.allowance, view.sent, view.requests)
            return Drawing(ink=ink)

        return draw

    def describe(self, trained_on: str, limits: str) -> Trained:
        aim = _AIMS.get(self.params["a"], _MIXED_AIM)
        return Trained(
            kind="sender",
            target=f"{__package__}.sender:PraGeoSender",
            summary=f"A network that learns which pixels to ink{aim}.",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            trained_on=trained_on,
            params=self.params,
            limits=limits,
        )


class SenderRecipe(Recipe, Generic[_Scene]):
    """Trains the paper's sender, or the one in `config.sender`. A subclass supplies the data.

    `reference` gives the line drawing of L2, and the receiver must know the `required_answers`.
    """

    reference: Callable[[Tensor], Tensor] = staticmethod(line_drawing)
    required_answers: Sequence[str] = ()

    @classmethod
    def derived(cls, config: Mapping[str, Any]) -> dict[str, object]:
        share = config["several_rounds"]
        if share is None and config["feedback"]:
            share = 0 if "one-round" in FEEDBACKS.component(config["feedback"]).provides else 1
        elif share is None:
            share = _RANDOM_BOX_SHARE
        if type(share) not in (int, float) or not 0 <= share <= 1:
            raise InputError(f"several_rounds={share}: give a share of the batches, from 0 to 1.")
        return {"several_rounds": share}

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if not 0 <= config.a <= 1:
            raise InputError(f"a={config.a} is outside [0, 1].")
        if config.encoder not in ENCODERS:
            raise InputError(f"unknown encoder {config.encoder!r}. Known: {', '.join(ENCODERS)}.")
        self.learner = Learner("sender", config) if config.sender else PraGeoLearner(config)
        self.network = self.learner.network
        needs_receiver = config.a < 1 or config.feedback
        self.receiver = partner(
            "receiver", config.receiver if needs_receiver else None, self.device
        )
        self.feedback = partner("feedback", config.feedback, self.device)
        self.encoder = None
        if config.a > 0:
            encoder = ENCODERS[config.encoder]
            weights = config.encoder_weights or encoder.hub_name
            self.encoder = encoder(weights, "encoder_weights").to(self.device)

    @abstractmethod
    def batch(self, rng: random.Random) -> tuple[list[_Scene], Tensor]:
        """Return scenes or photos, and their images. Extra images have only the distance loss."""

    @abstractmethod
    def ask(self, scene: _Scene, rng: random.Random) -> TrainingQuestion:
        """Draw a question about a scene."""

    @abstractmethod
    def true_boxes(self, scene: _Scene) -> tuple[Tensor, Tensor]:
        """Return a scene's boxes, with the labels of the receiver's detector."""

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        config = self.config
        scenes, images = self.batch(rng)
        images, extra = images.to(self.device), len(images) - len(scenes)
        budgets = log_uniform(len(scenes), *config.budgets).tolist()
        if extra:
            budgets += log_uniform(extra, *config.photo_budgets).tolist()
        coin = [rng.random()]
        broadcast_object_list(coin)  # a batch has the same rounds in every process
        rounds = config.rounds if coin[0] < config.several_rounds else 1
        rules = [Rules(budget=budget, rounds=rounds) for budget in budgets]
        # The extra images borrow a scene's boxes, which fall anywhere on them.
        played = scenes + rng.choices(scenes, k=extra)
        # A feedback's boxes serve one question, so then only that question has a loss.
        questions = None
        if config.feedback and rounds > 1:
            questions = [self.ask(scene, rng) for scene in played]
        with self.autocast():
            canvas, sender_losses = self._play(rules, played, images, rng, questions)
            losses = self._task_losses(canvas[: len(scenes)], scenes, rng, questions)
            if self.encoder is not None:
                weight = _BALANCE * config.a * self.encoder.loss_scale
                losses["distance"] = weight * self._distance(canvas, images)
        return {**losses, **sender_losses}

    def _play(
        self,
        rules: Sequence[Rules],
        scenes: Sequence[_Scene],
        images: Tensor,
        rng: random.Random,
        questions: Sequence[TrainingQuestion] | None = None,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Play an episode for each scene, and return the last canvases and the sender's penalties.

        Only the sender has gradients. With no feedback, random boxes are requested.
        """
        sender_losses: dict[str, Tensor] = {}
        draw: Callable[[SenderView], Drawing]
        if isinstance(self.learner, Learner):
            draw = partial(self.learner.move, sender_losses)
        else:
            draw = self.learner.drawer(images, sender_losses)
        samples = [
            _sample(row, scene, questions[row] if questions else None)
            for row, scene in enumerate(scenes)
        ]
        game = Game.start(rules, samples, images)
        # The loss is on the last canvas, so the receiver plays only if a feedback needs it.
        receiver = None if self.feedback is None else self.receiver

        def move(seat: str, view: Any) -> Drawing | Reading | Request:
            if seat == "sender":
                return draw(view)
            if seat == "receiver":
                no_answer = Reading(answers=[""] * len(game.playing))
                return no_answer if receiver is None else receiver.read(view)
            if self.feedback is not None:
                return self.feedback.request(view)
            playing = [scenes[row] for row in game.playing]
            return stray_boxes(playing, images.shape[-1], rng, view.max_boxes.cpu())

        feedback = self.config.feedback
        is_oracle = feedback and "truth" in FEEDBACKS.component(feedback).requires
        play_out(game, move, ["sender"], receiver, samples if is_oracle else ())
        return game.canvas, sender_losses

    def _task_losses(
        self,
        canvas: Tensor,
        scenes: Sequence[_Scene],
        rng: random.Random,
        questions: Sequence[TrainingQuestion] | None = None,
    ) -> dict[str, Tensor]:
        """Return the answer loss (L1), and the detector's loss if the receiver has one."""
        config = self.config
        if config.a == 1:
            return {}
        if questions:
            questions = questions[: len(scenes)]
        else:
            questions = [self.ask(scene, rng) for scene in scenes for _ in range(config.questions)]
        texts = [question.text for question in questions]
        answers = [question.answers for question in questions]
        if "losses" not in RECEIVERS.component(config.receiver).provides:
            return {"answer": self._answer_loss(canvas, texts, answers)}
        targets = list(map(self.true_boxes, scenes)) if config.detection_weight else None
        losses = dict(self.receiver.losses(canvas, texts, answers, targets))
        if "detection" in losses:
            losses["detection"] = config.detection_weight * losses["detection"]
        return losses

    def _answer_loss(
        self, canvas: Tensor, questions: list[str], answers: Sequence[Sequence[str]]
    ) -> Tensor:
        """Return the answer loss through any receiver whose logits are differentiable."""
        view = ReceiverView(
            canvas=canvas.repeat_interleave(len(questions) // len(canvas), 0),
            question=questions,
            round=1,
            rounds=1,
            seed=torch.randint(2**31, [len(questions)], device=canvas.device),
        )
        logits = self.receiver.read(view).logits
        required = [answer for row in answers for answer in row if answer in self.required_answers]
        known = known_answers(self.config.receiver, self.receiver, logits, required)
        return answer_loss(logits.float(), known, answers)

    def _distance(self, canvas: Tensor, images: Tensor) -> Tensor:
        """Return the mean perceptual distance (L2) from the canvases to the line drawings."""
        assert self.encoder is not None
        with torch.no_grad():
            reference = self.encoder(1 - self.reference(images))
        return distance(self.encoder(canvas), reference).mean()

    def dev_losses(
        self,
        scenes: Sequence[_Scene],
        load_images: Callable[[Sequence[_Scene]], Tensor],
        budgets: Sequence[float],
        batch_size: int,
    ) -> dict[str, float]:
        """Return the mean of each loss in one-round episodes at each budget."""
        figures = defaultdict(list)
        for budget in budgets:
            rng = random.Random(0)
            for start in range(0, len(scenes), batch_size):
                batch = scenes[start : start + batch_size]
                images = load_images(batch).to(self.device)
                rules = [Rules(budget=budget, rounds=1)] * len(batch)
                canvas, _ = self._play(rules, batch, images, rng)
                losses = self._task_losses(canvas, batch, rng)
                if self.encoder is not None:
                    losses[self.config.encoder] = self._distance(canvas, images)
                for name, loss in losses.items():
                    figures[f"Dev {name} loss at budget {budget}"].append(loss.item())
        return {label: sum(values) / len(values) for label, values in figures.items()}

    def declare(self, trained_on: str, side: int) -> Trained:
        """Return the declaration of a sender that trained on images of `side` pixels."""
        config = self.config
        share = config.several_rounds if config.rounds > 1 else 0
        partners = []
        if self.receiver is not None:
            partners.append(f"the receiver {config.receiver}")
        if config.feedback and share:
            partners.append(f"the feedback {config.feedback}")
        if self.encoder is not None:
            partners.append(f"the distance through {config.encoder}")
        rounds = "Every batch had one round, and 0% had feedback."
        if share:
            boxes = "boxes that ignore the question"
            if config.feedback:
                boxes = f"feedback from {config.feedback}"
            rounds = f"{100 * share:g}% of its batches had {config.rounds} rounds, with {boxes}."
        low, high = config.budgets
        return self.learner.describe(
            f"{trained_on}, with {' and '.join(partners)}",
            f"Trained at {side} px on budgets from {low} to {high}. {rounds} Its scores are "
            "optimistic with a receiver or judge that it was trained with.",
        )


def _sample(row: int, scene: Pictured, question: TrainingQuestion | None) -> Sample:
    if question is None:
        return Sample(id=f"{scene.id}/{row}", image_id=scene.id, question="", answers=())
    return Sample(
        id=f"{scene.id}/{row}",
        image_id=scene.id,
        question=question.text,
        answers=question.answers,
        # A photo's boxes are not whole pixels, but no oracle plays on photos to read them.
        relevant=tuple(thing.box for thing in question.relevant),  # type: ignore[misc]
    )
