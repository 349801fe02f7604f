"""Training the detector, on sketches of generated scenes or of COCO's or Visual Genome's photos."""

import random
from collections.abc import Iterable, Sequence

import torch
from mmengine import ConfigDict
from safetensors.torch import load_file
from torch import Tensor

from isqa_bench import DETECTORS, InputError
from isqa_bench.kit import Recipe, Trained, mean_average_precision, pretrained, read_weights
from isqa_bench_plugins.isqa.datasets.generators import generator_of
from isqa_bench_plugins.isqa.datasets.scenes.batches import (
    dev_views,
    pictures,
    thinned,
    training_views,
    true_boxes,
)
from isqa_bench_plugins.isqa.recipes.messages import TrainingMessages
from isqa_bench_plugins.isqa.recipes.photo_cache import DrawingCache
from isqa_bench_plugins.isqa.recipes.photos import Photo, load_detection_photos, most_common

from .detector import SketchRCNN, Targets

_BACKBONE_FILE = "model.safetensors"
_DEV_SCENE_BATCH, _DEV_PHOTO_BATCH = 32, 4


class DetectorRecipe(Recipe):
    """What the detector's recipes share: building the network, its mAP, and its declaration."""

    network: SketchRCNN

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.sees not in ("sketch", "rgb"):
            raise InputError(f"sees={config.sees}: give sketch or rgb.")
        self.rgb = config.sees == "rgb"
        self.messages = TrainingMessages(config, self.rgb)

    def build(self, classes: Sequence[str], **options: object) -> None:
        """Create `network`. `options` are further arguments of `SketchRCNN`."""
        model, backbone_weights = self.config.model, self.config.get("backbone_weights")
        model.roi_head.bbox_head.num_classes = len(classes)
        if self.rgb:
            model.backbone.in_channels = 3
        self.params = {"model": model.to_dict(), "classes": list(classes), **options}
        if backbone_weights:
            self.params["imagenet"] = True
        self.network = SketchRCNN(**self.params, weights=None)
        self.network.rcnn.init_weights()
        if backbone_weights:
            self._load_backbone(backbone_weights)

    def _load_backbone(self, source: str) -> None:
        """Load a timm ResNet, which has mmdet's keys. C4 keeps its last stage in the RoI head."""
        file = pretrained(source, [_BACKBONE_FILE], "backbone_weights") / _BACKBONE_FILE
        rcnn = self.network.rcnn
        try:
            tensors = load_file(file)
            for part in filter(None, [rcnn.backbone, getattr(rcnn.roi_head, "shared_head", None)]):
                part.load_state_dict({key: tensors[key] for key in part.state_dict()})
        except Exception as error:  # a bad file surfaces as any of several libraries' errors
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{file}: not weights for this backbone ({cause}).") from error

    def declare(self, trained_on: str, limits: str) -> Trained:
        """Return the trained detector's declaration."""
        inputs, depth = "RGB images" if self.rgb else "sketches", self.config.model.backbone.depth
        if self.messages:
            inputs = f"the messages of {', '.join(self.messages.names)}"
            trained_on += f", as {self.messages.description}"
        return Trained(
            kind="detector",
            target=f"{__package__}.detector:SketchRCNN",
            summary=f"An MMDetection Faster R-CNN on a ResNet-{depth}, trained on {inputs}.",
            trained_on=trained_on,
            params=self.params,
            provides=("rgb",) if self.rgb else (),
            limits=limits,
        )


def detector_map(
    detector: SketchRCNN, batches: Iterable[Tensor], targets: Targets, device: torch.device
) -> tuple[float, float]:
    """Return a detector's mAP@0.5, both plain and weighted by each class's number of boxes."""
    detections = [result for batch in batches for result in detector.detections(batch.to(device))]
    return mean_average_precision(detections, targets)


class SceneDetectorRecipe(DetectorRecipe):
    """Trains on freshly generated scenes, optionally from the weights of the detector `start`."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.generator = generator_of(config.suite)
        self.build(self.generator.kinds)
        if config.start:
            self._start_from(config.start)

    def _start_from(self, name: str) -> None:
        """Copy another detector's weights into each layer of the same name and shape."""
        weights = DETECTORS.component(name).weights
        source = read_weights(weights.path) if weights else {}
        shapes = {key: tensor.shape for key, tensor in self.network.state_dict().items()}
        matching = {
            key: tensor for key, tensor in source.items() if shapes.get(key) == tensor.shape
        }
        if not any(key.startswith("rcnn.backbone.conv1") for key in matching):
            raise InputError(f"start={name}: it has no weights that fit this model's backbone.")
        self.network.load_state_dict(matching, strict=False)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        config, generator = self.config, self.generator
        scenes = generator.train_scenes(rng, config.batch_size)
        canvas = training_views(generator, scenes, rng, config, self.rgb, self.messages)
        canvas = canvas.to(self.device)
        targets = [true_boxes(generator, scene) for scene in scenes]
        with self.autocast():
            return self.network.losses(self.network.extract(canvas), canvas, targets)

    def evaluate(self) -> dict[str, float]:
        scenes = self.generator.dev_scenes(self.config.dev_scenes)
        targets = [true_boxes(self.generator, scene) for scene in scenes]
        figures = {}
        for name, inputs in dev_views(pictures(self.generator, scenes), self.rgb, self.messages):
            plain, _ = detector_map(
                self.network, inputs.split(_DEV_SCENE_BATCH), targets, self.device
            )
            figures[f"Dev mAP@0.5, {name}"] = plain
        return figures

    def describe(self) -> Trained:
        generator, trained_on = self.generator, self.generator.trained_on
        if self.config.start:
            trained_on += f", from the weights of {self.config.start}"
        limits = f"It knows only the {len(generator.kinds)} classes of `{generator.name}`."
        return self.declare(trained_on, limits)


class PhotoDetectorRecipe(DetectorRecipe):
    """Trains on photos' line drawings, with their most frequent classes and attributes."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.dataset = load_detection_photos(config)
        self.training_data = self.dataset.training_data
        things = [thing for photo in self.dataset.train for thing in photo.things]
        classes = most_common((thing.kind for thing in things), config.classes)
        words = (word for thing in things for word in thing.attributes)
        attributes = most_common(words, config.attributes)
        self.class_ids = {name: index for index, name in enumerate(classes)}
        self.attribute_ids = {word: index for index, word in enumerate(attributes)}
        self.drawings = DrawingCache(self, self.dataset, self.rgb or bool(self.messages))
        self.build(classes, attributes=attributes, short_side=config.short_side)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        photos, canvas = self.next_batch(len(self.dataset.train), self._load)
        if self.messages:
            canvas = self.messages.sample(canvas, rng)
        elif self.config.budgets and not self.rgb:
            canvas = thinned(1 - canvas, photos, rng, self.config.budgets)
        canvas = canvas.to(self.device)
        targets = [photo.labelled_boxes(self.class_ids) for photo in photos]
        with self.autocast():
            features = self.network.extract(canvas)
            losses = self.network.losses(features, canvas, targets)
            if self.attribute_ids:
                attributes = self._attribute_targets(photos)
                loss = self.network.attribute_loss(features, canvas, targets, attributes)
                losses["attributes"] = self.config.attribute_weight * loss
        return losses

    def _load(self, rows: list[int], rng: random.Random) -> tuple[list[Photo], Tensor]:
        """Load a batch, and flip half of its photos horizontally."""
        photos = [self.dataset.train[row] for row in rows]
        canvas = self.drawings.load(photos).clone()
        for row, photo in enumerate(photos):
            if rng.random() < 0.5:
                photos[row], canvas[row] = photo.mirrored(self.dataset.size), canvas[row].flip(-1)
        return photos, canvas

    def _attribute_targets(self, photos: Sequence[Photo]) -> Tensor:
        """Return multi-hot attributes [N,A] for the photos' objects of known classes."""
        things = [thing for photo in photos for thing in photo.things]
        known = [thing for thing in things if thing.kind in self.class_ids]
        ids = self.attribute_ids
        targets = torch.zeros(len(known), len(ids), dtype=torch.bool)
        for row, thing in enumerate(known):
            targets[row, [ids[word] for word in thing.attributes if word in ids]] = True
        return targets.to(self.device)

    def evaluate(self) -> dict[str, float]:
        dev, size = self.dataset.dev, _DEV_PHOTO_BATCH
        targets = [photo.labelled_boxes(self.class_ids) for photo in dev]
        if not any(len(labels) for _, labels in targets):
            return {}
        batches = (self.drawings.load(dev[row : row + size]) for row in range(0, len(dev), size))
        inputs = f"{len(dev)} whole {'images' if self.rgb else 'drawings'}"
        if self.messages:
            rng, inputs = random.Random(0), f"{len(dev)} messages"
            batches = (self.messages.sample(images, rng) for images in batches)
        plain, weighted = detector_map(self.network, batches, targets, self.device)
        return {f"Dev mAP@0.5 on {inputs}": plain, f"Dev weighted mAP@0.5 on {inputs}": weighted}

    def describe(self) -> Trained:
        drawn_by = "" if self.rgb or self.messages else f", drawn by {self.config.reference}"
        limits = f"It knows the {len(self.class_ids):,} most frequent classes of its photos."
        return self.declare(self.dataset.description + drawn_by, limits)
