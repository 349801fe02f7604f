"""Teaching scout's map, from true boxes, where the objects that an answer rests on lie."""

import random

import torch
from mmengine import ConfigDict
from torch import Tensor
from torch.nn import functional

from isqa_bench.kit import Recipe, Trained
from isqa_bench_plugins.isqa.datasets.scenes.clip_art import KINDS, plural
from isqa_bench_plugins.isqa.datasets.scenes.generator import SCENES
from isqa_bench_plugins.isqa.datasets.scenes.questions import ask
from isqa_bench_plugins.isqa.tokens import tokenize

from .games import Players
from .network import relevance
from .policy import Scout


class MapRecipe(Recipe):
    network: Scout

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.players = Players(config)
        rng = random.Random(config.seed)
        questions = [ask(scene, rng).text for scene in SCENES.train_scenes(rng, 2000)]
        # Which regions look like a cat is the receiver's to say, so the nouns are left out.
        words = {word for each in questions for word in tokenize(each)}
        words -= {*KINDS, *map(plural, KINDS)}
        self.network = Scout(sorted(words), config.width, None)
        self.network.chooser.requires_grad_(False)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        opening = self.players.open(SCENES.train_scenes(rng, self.config.batch_size), rng)
        logits, _ = self.network.map(opening.view)
        return {
            "map": 10
            * functional.binary_cross_entropy_with_logits(logits, relevance(opening.truth))
        }

    def evaluate(self) -> dict[str, float]:
        hits = []
        for opening in self.players.dev():
            target = relevance(opening.truth).flatten(1)
            peak = self.network.map(opening.view)[0].flatten(1).argmax(1, keepdim=True)
            hits.append((target.gather(1, peak)[:, 0] > 0.5)[target.amax(1) > 0])
        share = torch.cat(hits).float().mean().item()
        return {"Dev games whose map peaks on a relevant object, in %": 100 * share}

    def describe(self) -> Trained:
        summary = "Scout's map alone, with an untrained choice: the start of the recipe `scout`."
        return self.network.describe(summary, self.config.senders, self.config.receiver)
