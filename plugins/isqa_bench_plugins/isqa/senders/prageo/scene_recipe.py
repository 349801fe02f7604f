"""Training a sender on generated scenes, and on crops of any photos for the distance alone."""

import logging
import random
from functools import partial

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import Trained
from isqa_bench_plugins.isqa.datasets.generators import generator_of
from isqa_bench_plugins.isqa.datasets.scenes.batches import pictures, true_boxes
from isqa_bench_plugins.isqa.datasets.scenes.questions import Question
from isqa_bench_plugins.isqa.datasets.scenes.world import SIZE, Scene

from .photo_crops import Photos
from .recipe import SenderRecipe
from .training_games import check_team

log = logging.getLogger(__name__)


class SceneSenderRecipe(SenderRecipe):
    def __init__(self, config: ConfigDict) -> None:
        if config.data and config.a == 0:
            log.warning(
                "--data is not used: here photos have only the distance loss, and a is 0. To learn "
                "from their questions, train photo-sender."
            )
        self.generator = own = generator_of(config.suite)
        self.needed = own.answers
        check_team(config, (own.capability, "truth"))
        self.photos = Photos(config.data if config.a > 0 else None, config.photos, own)
        self.training_data = self.photos.training_data
        super().__init__(config)
        if hasattr(self.receiver, "losses") and {*own.answers} - {*self.receiver.answers}:
            raise InputError(
                f"the receiver {config.receiver} lacks answers of `{own.name}`. On photos and "
                "their questions, train photo-sender."
            )

    def ask(self, scene: Scene, rng: random.Random) -> Question:
        return self.generator.ask(scene, rng)

    def true_boxes(self, scene: Scene) -> tuple[Tensor, Tensor]:
        return true_boxes(self.generator, scene)

    def batch(self, rng: random.Random) -> tuple[list[Scene], Tensor]:
        scenes = self.generator.train_scenes(rng, self.config.batch_size)
        return scenes, torch.cat([pictures(self.generator, scenes), self.photos.crops(rng)])

    def evaluate(self) -> dict[str, float]:
        scenes = self.generator.dev_scenes(self.config.dev_scenes)
        return self.dev_losses(scenes, partial(pictures, self.generator), (0.01, 0.1), 25)

    def describe(self) -> Trained:
        return self.declare(self.photos.trained_on, SIZE)
