"""Training the detector on sketches of scenes."""

import random
from collections.abc import Sequence

from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import Recipe, Trained

from ..scenes.batches import (
    dev_scenes,
    pictures,
    plain_sketches,
    train_scenes,
    true_boxes,
    varied_sketches,
)
from ..scenes.clip_art import KINDS
from ..scenes.world import Scene
from .detector import SketchRCNN
from .precision import mean_average_precision


class DetectorRecipe(Recipe):
    network: SketchRCNN

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.data:
            raise InputError("this recipe trains on generated scenes, and takes no --data.")
        self.network = SketchRCNN(config.model.to_dict(), weights=None)
        self.network.rcnn.init_weights()

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        scenes = train_scenes(rng, self.config.batch_size)
        canvas = varied_sketches(scenes, rng, self.config.budgets).to(self.device)
        with self.autocast():
            features = self.network.extract(canvas)
        return self.network.losses(features, canvas, [true_boxes(scene) for scene in scenes])

    def evaluate(self) -> dict[str, float]:
        scenes = dev_scenes(self.config.dev_scenes)
        return {
            f"Dev mAP@0.5, `edges` at budget {budget}": mean_ap(self.network, scenes, budget)
            for budget in (0.01, 0.03, 0.1, 1)
        }

    def describe(self) -> Trained:
        return Trained(
            kind="detector",
            target=f"{__package__}.detector:SketchRCNN",
            summary="A small MMDetection Faster R-CNN, trained on sketches of mixed budgets.",
            trained_on="scenes version 1, train split",
            params={"model": self.config.model.to_dict()},
            limits=f"It knows the {len(KINDS)} kinds of clip art in `scenes`, and nothing else.",
        )


def mean_ap(detector: SketchRCNN, scenes: Sequence[Scene], budget: float) -> float:
    """mAP at an IoU of 0.5, on line drawings cut to a budget."""
    device = next(detector.parameters()).device
    canvases = plain_sketches(pictures(scenes), budget).split(32)
    found = [each.cpu() for canvas in canvases for each in detector.detections(canvas.to(device))]
    return mean_average_precision(found, [true_boxes(scene) for scene in scenes])
