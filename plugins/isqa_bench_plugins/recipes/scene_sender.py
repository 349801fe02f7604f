"""Training a sender on scenes, and on crops of any photos for the distance alone."""

import logging
import random

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import Trained

from ..scenes.batches import dev_scenes, pictures, train_scenes, true_boxes
from ..scenes.questions import ANSWERS, ask
from ..scenes.world import SIZE, Scene
from .games import check_team
from .photos import Photos
from .sender import SenderRecipe

log = logging.getLogger(__name__)


class SceneSenderRecipe(SenderRecipe):
    needed = ANSWERS
    ask = staticmethod(ask)
    true_boxes = staticmethod(true_boxes)

    def __init__(self, config: ConfigDict) -> None:
        if config.data and config.a == 0:
            log.warning(
                "--data is not used: here photos have only the distance loss, and a is 0. To learn "
                "from their questions, train photo-sender."
            )
        check_team(config)
        self.photos = Photos(config.data if config.a > 0 else None, config.photos)
        super().__init__(config)
        if hasattr(self.receiver, "losses") and {*ANSWERS} - {*self.receiver.answers}:
            raise InputError(
                f"the receiver {config.receiver} lacks answers of `scenes`. On photos and their "
                "questions, train photo-sender."
            )

    def batch(self, rng: random.Random) -> tuple[list[Scene], Tensor]:
        scenes = train_scenes(rng, self.config.batch_size)
        return scenes, torch.cat([pictures(scenes), self.photos.crops(rng)])

    def evaluate(self) -> dict[str, float]:
        return self.dev_losses(dev_scenes(self.config.dev_scenes), pictures, (0.01, 0.1), 25)

    def describe(self) -> Trained:
        return self.declare(self.photos.trained_on, SIZE)
