"""Distilling the line-drawing network from the classical line filter."""

import random

import torch
from mmengine import ConfigDict
from torch import Tensor
from torch.nn import functional

from isqa_bench.kit import Recipe, Trained, line_drawing
from isqa_bench_plugins.isqa.datasets.scenes.batches import pictures
from isqa_bench_plugins.isqa.datasets.scenes.generator import SCENES
from isqa_bench_plugins.isqa.recipes.photos import PhotoCrops

from .lines import LineGenerator

_SMOOTHING = 0.004  # keeps the logits of white paper finite, where a sender can still move them


class LinesRecipe(Recipe):
    """Fits the network to the filter's output on scenes, and on crops of any photos in --data."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.crops = PhotoCrops(config.data, config.photos, SCENES)
        self.training_data = self.crops.training_data
        self.params = {"width": config.width, "blocks": config.blocks}
        self.network = LineGenerator(**self.params, weights=None)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        scenes = pictures(SCENES, SCENES.train_scenes(rng, self.config.batch_size))
        images = torch.cat([scenes, self.crops.sample(rng)]).to(self.device)
        with self.autocast():
            logits = self.network(images)
        target = line_drawing(images).clamp(_SMOOTHING, 1 - _SMOOTHING)
        return {"ink": functional.binary_cross_entropy_with_logits(logits, target)}

    def evaluate(self) -> dict[str, float]:
        images = pictures(SCENES, SCENES.dev_scenes(32)).to(self.device)
        target = line_drawing(images)
        error = (self.network(images).sigmoid() - target).square().mean()
        return {"Dev share of the filter's variance explained": float(1 - error / target.var())}

    def describe(self) -> Trained:
        return Trained(
            kind="sender",
            target=f"{__package__}.lines:LineGenerator",
            summary="A line-drawing network, distilled from the classical line filter.",
            trained_on=self.crops.trained_on,
            params=self.params,
            limits="It stands in for the published generator of Chan, Durand and Isola (2022), and "
            "shares no weights with it. Its encoder is the senders' frozen geometric encoder.",
        )
