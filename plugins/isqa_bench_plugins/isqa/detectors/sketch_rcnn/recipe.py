"""Training the detector: what all its recipes share, and the recipe on scenes."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

from mmengine import ConfigDict
from safetensors.torch import load_file
from torch import Tensor

from isqa_bench import DETECTORS, InputError
from isqa_bench.kit import Recipe, Trained, mean_average_precision, pretrained
from isqa_bench_plugins.isqa.datasets.generators import generator_of
from isqa_bench_plugins.isqa.datasets.scenes.batches import (
    dev_views,
    pictures,
    training_views,
    true_boxes,
)

from .detector import SketchRCNN, Truth

_FILE = "model.safetensors"


def sees_rgb(config: ConfigDict) -> bool:
    if config.sees not in ("sketch", "rgb"):
        raise InputError(f"sees={config.sees}: give sketch or rgb.")
    return bool(config.sees == "rgb")


class DetectorRecipe(Recipe):
    """`more` holds the network's parameters beside its model and its classes."""

    network: SketchRCNN

    def build(self, classes: Sequence[str], **more: Any) -> None:
        config, backbone = self.config, self.config.get("backbone_weights")
        config.model.roi_head.bbox_head.num_classes = len(classes)
        if sees_rgb(config):
            config.model.backbone.in_channels = 3
        self.params = {"model": config.model.to_dict(), "classes": list(classes), **more}
        if backbone:
            self.params["imagenet"] = True
        self.network = SketchRCNN(**self.params, weights=None)
        self.network.rcnn.init_weights()
        if backbone:
            self._start_from(backbone)

    def _start_from(self, backbone: str) -> None:
        """timm's ResNets have mmdet's keys. A C4 model keeps the last stage in its RoI head."""
        file, rcnn = pretrained(backbone, [_FILE], "backbone_weights") / _FILE, self.network.rcnn
        try:
            tensors = load_file(file)
            for part in filter(None, [rcnn.backbone, getattr(rcnn.roi_head, "shared_head", None)]):
                part.load_state_dict({key: tensors[key] for key in part.state_dict()})
        except Exception as error:  # a bad file surfaces as any of several libraries' errors
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{file}: not weights for this backbone ({cause}).") from error

    def score(self, canvases: Iterable[Tensor], truth: Truth) -> tuple[float, float]:
        found = [each for c in canvases for each in self.network.detections(c.to(self.device))]
        return mean_average_precision(found, truth)

    def declare(self, trained_on: str, limits: str) -> Trained:
        sees = "RGB images" if sees_rgb(self.config) else "sketches"
        depth = self.config.model.backbone.depth
        return Trained(
            kind="detector",
            target=f"{__package__}.detector:SketchRCNN",
            summary=f"An MMDetection Faster R-CNN on a ResNet-{depth}, trained on {sees}.",
            trained_on=trained_on,
            params=self.params,
            provides=("rgb",) * sees_rgb(self.config),
            limits=limits,
        )


class SceneDetectorRecipe(DetectorRecipe):
    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.generator = generator_of(config.suite)
        self.build(self.generator.kinds)
        if config.start:
            self._carry_over(config.start)

    def _carry_over(self, name: str) -> None:
        """Another detector's weights, in each layer of the same name and shape."""
        weights, own = DETECTORS.component(name).weights, self.network.state_dict()
        theirs = load_file(weights.path) if weights else {}
        fitting = {k: each for k, each in theirs.items() if k in own and own[k].shape == each.shape}
        if not any(key.startswith("rcnn.backbone.conv1") for key in fitting):
            raise InputError(f"start={name}: it has no weights that fit this model's backbone.")
        self.network.load_state_dict(fitting, strict=False)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        config, generator = self.config, self.generator
        scenes = generator.train_scenes(rng, config.batch_size)
        canvas = training_views(generator, scenes, rng, config, sees_rgb(config)).to(self.device)
        truth = [true_boxes(generator, scene) for scene in scenes]
        with self.autocast():
            return self.network.losses(self.network.extract(canvas), canvas, truth)

    def evaluate(self) -> dict[str, float]:
        scenes = self.generator.dev_scenes(self.config.dev_scenes)
        truth = [true_boxes(self.generator, scene) for scene in scenes]
        return {
            f"Dev mAP@0.5, {name}": self.score(seen.split(32), truth)[0]
            for name, seen in dev_views(pictures(self.generator, scenes), sees_rgb(self.config))
        }

    def describe(self) -> Trained:
        own, start = self.generator, self.config.start
        return self.declare(
            own.trained_on + f", from the weights of {start}" * bool(start),
            f"It knows the {len(own.kinds)} kinds of thing in `{own.name}`, and nothing else.",
        )
