"""Training a sender on VQA's photos and questions."""

import random

from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import Trained
from isqa_bench_plugins.isqa.datasets.reference import Reference
from isqa_bench_plugins.isqa.recipes.photos.album import Album, Photo, true_boxes, with_questions
from isqa_bench_plugins.isqa.recipes.photos.questions import Asked, human

from .recipe import SenderRecipe
from .training_games import check_team


class PhotoSenderRecipe(SenderRecipe):
    dev_budgets = (0.05, 0.2)

    def __init__(self, config: ConfigDict) -> None:
        if config.receiver:
            check_team(config, offers=())
        elif config.a < 1 or config.feedback:
            raise InputError("name the trained receiver: --set receiver=NAME, with its --plugin.")
        self.reference = Reference(config.reference, config.reference_params.to_dict())
        super().__init__(config)
        self.album = self._open()
        self.training_data = self.album.training_data
        classes = getattr(getattr(self.receiver, "detector", None), "classes", ())
        self.places = {name: place for place, name in enumerate(classes)}

    def _open(self) -> Album:
        return with_questions(
            self.config, boxes=bool(self.config.a < 1 and self.config.detection_weight)
        )

    def batch(self, rng: random.Random) -> tuple[list[Photo], Tensor]:
        def load(rows: list[int], rng: random.Random) -> tuple[list[Photo], Tensor]:
            photos = [self.album.train[row] for row in rows]
            return photos, self.album.pictures(photos)

        return self.next_batch(len(self.album.train), load)

    def ask(self, scene: Photo, rng: random.Random) -> Asked:
        return rng.choice(human([scene]))

    def true_boxes(self, scene: Photo) -> tuple[Tensor, Tensor]:
        return true_boxes(scene.things, self.places)

    def evaluate(self) -> dict[str, float]:
        album = self.album
        return self.dev_losses(album.dev, album.pictures, self.dev_budgets, self.config.batch_size)

    def describe(self) -> Trained:
        return self.declare(self.album.name, self.album.size)
