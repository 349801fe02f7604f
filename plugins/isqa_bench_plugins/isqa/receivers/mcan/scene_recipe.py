"""Training MCAN on a frozen detector's regions of generated scenes."""

import logging
import random

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench.kit import Trained, answer_loss
from isqa_bench_plugins.isqa.datasets.generators import generator_of
from isqa_bench_plugins.isqa.datasets.scenes.batches import dev_views, pictures, training_views
from isqa_bench_plugins.isqa.datasets.scenes.questions import Question
from isqa_bench_plugins.isqa.datasets.scenes.world import SIZE, Scene

from .receiver import region_rows
from .recipe import McanRecipe, hint_loss, stack_regions

log = logging.getLogger(__name__)

_DETECTOR_BATCH = 16
_TRIES = 20
_DEV_QUESTIONS = 8  # for each scene


class SceneMcanRecipe(McanRecipe):
    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        rng = random.Random(config.seed)
        self.generator = generator = generator_of(config.suite)
        self.scenes = generator.train_scenes(rng, config.sketches)
        log.info("Finding the regions of %d scenes.", config.sketches)
        found = []
        for start in range(0, config.sketches, _DETECTOR_BATCH):
            scenes = self.scenes[start : start + _DETECTOR_BATCH]
            found += self.detect(training_views(generator, scenes, rng, config, self.rgb))
        self.regions = stack_regions(found, self.device)
        self.build(
            generator.vocabulary(rng),
            generator.answers,
            self.regions.features.shape[-1],
            reach=config.reach,
        )

    def _ask(self, scene: Scene, rng: random.Random) -> Question:
        """Half of the time it looks for a question of a kind to `practise`."""
        kinds, question = self.config.practise, self.generator.ask(scene, rng)
        for _ in range(_TRIES if kinds and rng.random() < 0.5 else 0):
            if question.kind not in kinds:
                question = self.generator.ask(scene, rng)
        return question

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        rows = rng.choices(range(len(self.scenes)), k=self.config.batch_size)
        asked = [self._ask(self.scenes[row], rng) for row in rows]
        regions = region_rows(self.regions, torch.tensor(rows))
        with self.autocast():
            logits, attention = self.network([each.text for each in asked], regions, (SIZE, SIZE))
        losses = {
            "answer": answer_loss(logits, self.generator.answers, [each.answers for each in asked])
        }
        if progress < self.config.hint_until:
            boxes = [[thing.box for thing in each.hinted] for each in asked]
            losses["hint"] = self.config.hint_weight * hint_loss(attention, regions, boxes)
        return losses

    def evaluate(self) -> dict[str, float]:
        rng, own = random.Random(0), self.generator
        scenes = own.dev_scenes(self.config.dev_scenes)
        asked = [
            (row, own.ask(e, rng)) for row, e in enumerate(scenes) for _ in range(_DEV_QUESTIONS)
        ]
        figures = {}
        for name, seen in dev_views(pictures(own, scenes), self.rgb):
            found = [each for some in seen.split(_DETECTOR_BATCH) for each in self.detect(some)]
            games = [(found[row], each.text, each.answers) for row, each in asked]
            figures[f"Dev accuracy in %, {name}"] = self.accuracy(games, SIZE)
        for kind in sorted({each.kind for _, each in asked}):  # on the last view, the fullest
            some = [game for game, (_, each) in zip(games, asked, strict=True) if each.kind == kind]
            figures[f"The last, on the {len(some)} questions `{kind}`"] = self.accuracy(some, SIZE)
        return figures

    def describe(self) -> Trained:
        own = self.generator
        limits = f"It knows only the words and answers of `{own.name}`."
        if not self.rgb:
            limits += " It learned from thinned line drawings, and from no trained sender."
        return self.declare(own.trained_on, limits, (own.capability,))
