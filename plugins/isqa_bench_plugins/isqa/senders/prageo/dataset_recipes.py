"""The sender's recipe on each kind of data: generated scenes, VQA v2, and coco-objects."""

import logging
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import FEEDBACKS, RECEIVERS, InputError
from isqa_bench.kit import Trained
from isqa_bench_plugins.isqa.datasets.generators import GENERATORS, generator_of
from isqa_bench_plugins.isqa.datasets.reference import Reference
from isqa_bench_plugins.isqa.datasets.scenes.batches import pictures, true_boxes
from isqa_bench_plugins.isqa.datasets.scenes.questions import Question
from isqa_bench_plugins.isqa.datasets.scenes.world import SIZE, Scene
from isqa_bench_plugins.isqa.recipes.photos import (
    OBJECTS_DEV_BUDGETS,
    Photo,
    PhotoCrops,
    PhotoDataset,
    PhotoQuestion,
    generate_questions,
    human_questions,
    load_object_photos,
    load_vqa_photos,
)

from .recipe import SenderRecipe

log = logging.getLogger(__name__)


class SceneSenderRecipe(SenderRecipe[Scene]):
    """Trains on generated scenes, and on crops of any photos in --data for the distance alone."""

    def __init__(self, config: ConfigDict) -> None:
        if config.data and config.a == 0:
            log.warning(
                "--data is not used: here photos have only the distance loss, and a is 0. To learn "
                "from their questions, train photo-sender."
            )
        self.generator = generator = generator_of(config.suite)
        self.required_answers = generator.answers
        _check_partners(config, data_provides=(generator.capability, "truth"))
        self.crops = PhotoCrops(config.data if config.a > 0 else None, config.photos, generator)
        self.training_data = self.crops.training_data
        super().__init__(config)
        if hasattr(self.receiver, "losses") and {*generator.answers} - {*self.receiver.answers}:
            raise InputError(
                f"the receiver {config.receiver} lacks answers of `{generator.name}`. On photos "
                "and their questions, train photo-sender."
            )

    def batch(self, rng: random.Random) -> tuple[list[Scene], Tensor]:
        scenes = self.generator.train_scenes(rng, self.config.batch_size)
        return scenes, torch.cat([pictures(self.generator, scenes), self.crops.sample(rng)])

    def ask(self, scene: Scene, rng: random.Random) -> Question:
        return self.generator.ask(scene, rng)

    def true_boxes(self, scene: Scene) -> tuple[Tensor, Tensor]:
        return true_boxes(self.generator, scene)

    def evaluate(self) -> dict[str, float]:
        scenes = self.generator.dev_scenes(self.config.dev_scenes)
        render = partial(pictures, self.generator)
        return self.dev_losses(scenes, render, budgets=(0.01, 0.1), batch_size=25)

    def describe(self) -> Trained:
        return self.declare(self.crops.trained_on, SIZE)


class VqaSenderRecipe(SenderRecipe[Photo]):
    """Trains on VQA v2's photos and questions."""

    dev_budgets = (0.05, 0.2)

    def __init__(self, config: ConfigDict) -> None:
        if config.receiver:
            _check_partners(config, data_provides=())
        elif config.a < 1 or config.feedback:
            raise InputError("name the trained receiver: --set receiver=NAME, with its --plugin.")
        self.reference = Reference(config.reference, config.reference_params.to_dict())
        super().__init__(config)
        self.dataset = self._load_dataset()
        self.training_data = self.dataset.training_data
        classes = getattr(getattr(self.receiver, "detector", None), "classes", ())
        self.class_ids = {name: index for index, name in enumerate(classes)}

    def _load_dataset(self) -> PhotoDataset:
        has_detection_loss = bool(self.config.a < 1 and self.config.detection_weight)
        return load_vqa_photos(self.config, with_boxes=has_detection_loss)

    def batch(self, rng: random.Random) -> tuple[list[Photo], Tensor]:
        def load(rows: list[int], rng: random.Random) -> tuple[list[Photo], Tensor]:
            photos = [self.dataset.train[row] for row in rows]
            return photos, self.dataset.images(photos)

        return self.next_batch(len(self.dataset.train), load)

    def ask(self, scene: Photo, rng: random.Random) -> PhotoQuestion:
        return rng.choice(human_questions([scene]))

    def true_boxes(self, scene: Photo) -> tuple[Tensor, Tensor]:
        return scene.labelled_boxes(self.class_ids)

    def evaluate(self) -> dict[str, float]:
        dataset, batch_size = self.dataset, self.config.batch_size
        return self.dev_losses(dataset.dev, dataset.images, self.dev_budgets, batch_size)

    def describe(self) -> Trained:
        return self.declare(self.dataset.description, self.dataset.size)


class ObjectsSenderRecipe(VqaSenderRecipe):
    """Trains on generated questions and any human ones. A photo that has neither is left out."""

    dev_budgets = OBJECTS_DEV_BUDGETS

    def _load_dataset(self) -> PhotoDataset:
        dataset, rng = load_object_photos(self.config), random.Random(self.config.seed)
        self._questions: dict[Photo, list[PhotoQuestion]] = defaultdict(list)
        for split in (dataset.train, dataset.dev):
            generated = generate_questions(split, dataset.size, rng)
            for question in chain(*generated.values(), human_questions(split)):
                self._questions[question.photo].append(question)
            split[:] = [photo for photo in split if photo in self._questions]
            if not split:
                raise InputError(f"{self.config.data}: too few photos for balanced questions.")
        return dataset

    def ask(self, scene: Photo, rng: random.Random) -> PhotoQuestion:
        return rng.choice(self._questions[scene])


def _check_partners(config: ConfigDict, data_provides: Sequence[str]) -> None:
    """Refuse rounds, a receiver or a feedback with which this data cannot be played."""
    if type(config.rounds) is not int or config.rounds < 1:
        raise InputError(f"rounds must be a whole number from 1, not {config.rounds}.")
    receiver = RECEIVERS.component(config.receiver)
    for suite in GENERATORS.values():
        if suite.capability in receiver.requires and suite.capability not in data_provides:
            raise InputError(
                f"receiver={config.receiver} knows only the questions of `{suite.name}`. "
                "Name another."
            )
    if config.feedback:
        feedback = FEEDBACKS.component(config.feedback)
        if unmet := feedback.unmet_requirements([receiver], data_provides):
            raise InputError(
                f"feedback={config.feedback} needs {' and '.join(sorted(unmet))}, which "
                f"receiver={config.receiver} does not provide."
            )
