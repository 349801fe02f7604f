"""Training the paper's sender at any `a`, in the game."""

import logging
import random
from collections.abc import Sequence

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import RECEIVERS, SENDERS, Drawing, Game, InputError, Reading, Rules, Sample
from isqa_bench.kit import Recipe, Trained, line_drawing, select_pixels

from .._shared.encoders import ENCODERS, distance
from .._shared.tensors import log_uniform
from ..scenes.batches import dev_scenes, pictures, stray_boxes, train_scenes, true_boxes
from ..scenes.questions import ask
from ..scenes.world import Scene
from .lines import LineGenerator
from .photos import Photos
from .sender import PraGeoSender

log = logging.getLogger(__name__)

_BALANCE = 10  # the paper's f_balance(a) = 10 a
# Past a logit of 17, float32 ink is exactly 1 and selection cannot rank it. The answer loss alone
# drives logits there, so those above this ceiling pay a penalty.
_CEILING, _CEILING_WEIGHT = 9, 1e-3


class SenderRecipe(Recipe):
    network: PraGeoSender

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        a = config.a
        if not 0 <= a <= 1:
            raise InputError(f"a={a} is outside [0, 1].")
        if config.encoder not in ENCODERS:
            raise InputError(f"unknown encoder {config.encoder!r}. Known: {', '.join(ENCODERS)}.")
        if config.data and a == 0:
            log.warning("--data is not used: photos have only the distance loss, and a is 0.")
        self.photos = Photos(config.data if a > 0 else None, config.photos)
        lines = SENDERS.build({"type": config.lines})
        if not isinstance(lines, LineGenerator):
            raise InputError(f"lines={config.lines}: give a model from `isqa-bench train lines`.")
        shape = SENDERS.component(config.lines).params
        self.params = {"a": float(a), **shape, "unet": list(config.unet)}
        self.network = PraGeoSender(**self.params, weights=None)
        self.network.start_from(lines)
        self.receiver = self.encoder = None
        if a < 1:
            if "losses" not in RECEIVERS.component(config.receiver).provides:
                raise InputError(f"receiver={config.receiver} has no losses to train through.")
            self.receiver = RECEIVERS.build({"type": config.receiver}).to(self.device)
        if a > 0:
            encoder = ENCODERS[config.encoder]
            weights = config.encoder_weights or encoder.hub_name
            self.encoder = encoder(weights, "encoder_weights").to(self.device)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        config = self.config
        scenes, crops = train_scenes(rng, config.batch_size), self.photos.crops(rng)
        images = torch.cat([pictures(scenes), crops]).to(self.device)
        budgets = log_uniform(len(scenes), *config.budgets).tolist()
        budgets += log_uniform(len(crops), *config.photo_budgets).tolist()
        rounds = 2 if rng.random() < config.two_rounds else 1
        rules = [Rules(budget=budget, rounds=rounds) for budget in budgets]
        with self.autocast():
            # Photos borrow a scene's boxes, which fall anywhere on them.
            canvas, excess = self._play(
                rules, images, scenes + rng.choices(scenes, k=len(crops)), rng
            )
            losses = self._task_losses(canvas[: len(scenes)], scenes, rng)
            if self.encoder is not None:
                weight = _BALANCE * config.a * self.encoder.loss_scale
                losses["distance"] = weight * self._distance(canvas, images)
        return {**losses, "ceiling": _CEILING_WEIGHT * excess}

    def _play(
        self, rules: Sequence[Rules], images: Tensor, scenes: Sequence[Scene], rng: random.Random
    ) -> tuple[Tensor, Tensor]:
        """The final canvases under the real referee, and the logits' excess over the ceiling."""
        samples = [Sample(id=each.id, image_id=each.id, question="", answers=()) for each in scenes]
        game = Game.start(rules, samples, images)
        fused = self.network.fuse(images)
        excess = images.new_zeros(())
        while game.turn:
            view = game.view()
            if game.turn == "sender":
                logits = self.network.sketch(fused, view.level, images)
                excess = excess + (logits - _CEILING).relu().square().sum() / len(images)
                ink = logits.sigmoid()
                game.step(Drawing(ink=select_pixels(ink, view.allowance, view.sent, view.requests)))
            elif game.turn == "receiver":  # only the last reading has a loss
                game.step(Reading(answers=[""] * len(images)))
            else:
                game.step(stray_boxes(scenes, rng, view.max_boxes.cpu()))
        return game.canvas, excess

    def _task_losses(
        self, canvas: Tensor, scenes: Sequence[Scene], rng: random.Random
    ) -> dict[str, Tensor]:
        if self.receiver is None:
            return {}
        asked = [ask(scene, rng) for scene in scenes for _ in range(self.config.questions)]
        losses = self.receiver.losses(
            canvas,
            [question.text for question in asked],
            [question.answer for question in asked],
            [true_boxes(scene) for scene in scenes] if self.config.detection_weight else None,
        )
        if "detection" in losses:
            losses["detection"] = self.config.detection_weight * losses["detection"]
        return dict(losses)

    def _distance(self, canvas: Tensor, images: Tensor) -> Tensor:
        assert self.encoder is not None
        with torch.no_grad():
            reference = self.encoder(1 - line_drawing(images))
        return distance(self.encoder(canvas), reference).mean()

    def evaluate(self) -> dict[str, float]:
        figures: dict[str, list[float]] = {}
        scenes = dev_scenes(self.config.dev_scenes)
        for budget in (0.01, 0.1):
            rng = random.Random(0)
            for start in range(0, len(scenes), 25):
                batch = scenes[start : start + 25]
                images = pictures(batch).to(self.device)
                rules = [Rules(budget=budget, rounds=1)] * len(batch)
                canvas, _ = self._play(rules, images, batch, rng)
                losses = self._task_losses(canvas, batch, rng)
                if self.encoder is not None:
                    losses[self.config.encoder] = self._distance(canvas, images)
                for name, loss in losses.items():
                    figures.setdefault(f"Dev {name} loss at budget {budget}", []).append(
                        loss.item()
                    )
        return {name: sum(values) / len(values) for name, values in figures.items()}

    def describe(self) -> Trained:
        config = self.config
        teachers = []
        if self.receiver is not None:
            teachers.append(f"the receiver {config.receiver}")
        if self.encoder is not None:
            teachers.append(f"the distance through {config.encoder}")
        return Trained(
            kind="sender",
            target=f"{__package__}.sender:PraGeoSender",
            summary=f"The paper's sender (Eq. 4 and 5) at a = {config.a:g}.",
            trained_on=f"{self.photos.trained_on}, with {' and '.join(teachers)}",
            params=self.params,
            limits="Trained at 128 px on budgets from {} to {}. ".format(*config.budgets)
            + "A receiver or judge that it was trained with flatters it.",
        )
