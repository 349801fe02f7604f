"""Training the heads of `dino-rcnn` on the backbone's tokens, which are cached on disk."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from mmengine import ConfigDict
from safetensors.torch import save
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import Recipe, Trained, line_drawing
from isqa_bench_plugins.common.models import DINOV2_FILES
from isqa_bench_plugins.common.tensors import fingerprint
from isqa_bench_plugins.isqa.datasets.scenes.batches import thinned
from isqa_bench_plugins.isqa.recipes.messages import TrainingMessages
from isqa_bench_plugins.isqa.recipes.photo_cache import read_tensors, seeded_by
from isqa_bench_plugins.isqa.recipes.photos import (
    OBJECTS_DEV_BUDGETS,
    Photo,
    PhotoDataset,
    load_object_photos,
    most_common,
)

from ..sketch_rcnn.detector import Targets
from ..sketch_rcnn.recipe import detector_map
from .detector import Backbone, DinoRCNN

_DEV_BATCH = 16


@dataclass(frozen=True)
class AugmentedView:
    """One random sketch of a photo. An odd `number` is flipped, as are the boxes of its `photo`."""

    photo: Photo
    number: int

    @property
    def file_name(self) -> str:
        return f"{self.photo.id}-{self.number}.safetensors"


class TokenCache:
    """The backbone's tokens for `config.views` random sketches of each training photo.

    With `rgb` and no messages, the views are the photo itself and its mirror image.
    `identity` holds what the tokens depend on, for the keys of caches that are derived from them.
    """

    def __init__(
        self,
        recipe: Recipe,
        dataset: PhotoDataset,
        backbone: Backbone,
        messages: TrainingMessages,
        rgb: bool,
    ) -> None:
        config, by_id = recipe.config, {photo.id: photo for photo in dataset.train}
        sees_photos = rgb and not messages
        count = 2 if sees_photos else config.views
        self.views: list[AugmentedView] = []
        for photo in dataset.train:
            flips = photo, photo.mirrored(dataset.size)
            self.views += [AugmentedView(flips[number % 2], number) for number in range(count)]

        @lru_cache(maxsize=2)  # a photo's views are consecutive
        def lines(photo_id: str) -> Tensor:
            return line_drawing(dataset.images([by_id[photo_id]]))

        def image(view: AugmentedView) -> Tensor:
            pixels = dataset.images([by_id[view.photo.id]])
            return pixels.flip(-1) if view.number % 2 else pixels

        def message(view: AugmentedView) -> Tensor:
            with seeded_by(view.file_name) as rng:
                return messages.sample(image(view), rng)

        def sketch(view: AugmentedView) -> Tensor:
            ink = lines(view.photo.id).flip(-1) if view.number % 2 else lines(view.photo.id)
            with seeded_by(view.file_name) as rng:
                return thinned(ink, [view.photo], rng, config.budgets, config.boxed)

        @torch.no_grad()
        def make(rows: list[int]) -> list[bytes]:
            draw = message if messages else image if rgb else sketch
            canvas = torch.cat([draw(self.views[row]) for row in rows]).to(recipe.device)
            with recipe.autocast():
                return [save({"tokens": tokens.half().cpu()}) for tokens in backbone(canvas)]

        boxes = [[(thing.kind, thing.box) for thing in photo.things] for photo in dataset.train]
        self.identity = [dataset.size, config.budgets, config.boxed, backbone.side, boxes]
        self.identity += [fingerprint(backbone), *messages.identity]
        if sees_photos:
            self.identity.append("rgb")
        names = [view.file_name for view in self.views]
        self._files = recipe.cached("tokens", self.identity, names, make, uses=[])

    def load(self, rows: Sequence[int]) -> Tensor:
        """Return the tokens [B,1+patches,D] of these rows of `views`."""
        return torch.stack([read_tensors(self._files[row])["tokens"] for row in rows]).float()


def dev_inputs(
    dataset: PhotoDataset, messages: TrainingMessages, rgb: bool
) -> Iterator[tuple[str, Iterable[Tensor]]]:
    """Yield the named batches of canvases on which the figures of a model card are measured."""
    if messages:
        for name, canvas in messages.dev_views(dataset.images(dataset.dev)):
            yield name, canvas.split(_DEV_BATCH)
    elif rgb:
        yield "RGB images", dataset.images(dataset.dev).split(_DEV_BATCH)
    else:
        for budget in OBJECTS_DEV_BUDGETS:
            yield f"`edges` at budget {budget}", dataset.dev_sketches(budget)


class DinoDetectorRecipe(Recipe):
    """Trains the detector's heads on Faster R-CNN's losses. The backbone stays frozen."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.dataset = load_object_photos(config)
        self.training_data = self.dataset.training_data
        kinds = (thing.kind for photo in self.dataset.train for thing in photo.things)
        classes = most_common(kinds, config.classes)
        self.class_ids = {name: index for index, name in enumerate(classes)}
        config.model.roi_head.bbox_head.num_classes = len(classes)
        self.params = {"model": config.model.to_dict(), "classes": classes}
        self.params |= {key: config[key] for key in ("backbone", "side", "blocks")}
        self.detector = DinoRCNN(**self.params, weights=None).to(self.device)
        self.network = self.detector.rcnn
        self.detector.rcnn.init_weights()
        self.rgb = config.sees == "rgb"
        self.messages = TrainingMessages(config, self.rgb)
        if config.sees not in ("sketch", "rgb"):
            raise InputError(f"sees={config.sees}: give sketch or rgb.")
        backbone = self.detector.backbone
        self.tokens = TokenCache(self, self.dataset, backbone, self.messages, self.rgb)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        tokens, targets = self.next_batch(len(self.tokens.views), self._load)
        with self.autocast():
            features = self.detector.from_tokens(tokens.to(self.device))
        size = self.dataset.size
        no_pixels = torch.empty(len(targets), 0, size, size, device=self.device)  # only its shape
        return self.detector.losses(features, no_pixels, targets)

    def _load(self, rows: list[int], rng: random.Random) -> tuple[Tensor, Targets]:
        targets = [self.tokens.views[row].photo.labelled_boxes(self.class_ids) for row in rows]
        return self.tokens.load(rows), targets

    def evaluate(self) -> dict[str, float]:
        targets = [photo.labelled_boxes(self.class_ids) for photo in self.dataset.dev]
        if not any(len(labels) for _, labels in targets):
            return {}
        figures = {}
        for name, sketches in dev_inputs(self.dataset, self.messages, self.rgb):
            label = f"Dev mAP@0.5 on {len(targets)} photos, {name}"
            figures[label], _ = detector_map(self.detector, sketches, targets, self.device)
        return figures

    def describe(self) -> Trained:
        config = self.config
        inputs, trained_on = "photos in colour", self.dataset.description
        if self.messages or not self.rgb:
            inputs, trained_on = (
                "sketches of photos",
                f"{config.views} sketches each of {trained_on}",
            )
        if self.messages:
            trained_on += f", as {self.messages.description}"
        return Trained(
            kind="detector",
            target=f"{__package__}.detector:DinoRCNN",
            summary=f"An MMDetection Faster R-CNN over a frozen DINOv2, for {inputs}.",
            trained_on=trained_on,
            params=self.params,
            provides=("rgb",) if self.rgb else (),
            settable=("backbone",),
            downloads={"backbone": DINOV2_FILES},
            limits=f"It knows the {len(self.class_ids)} most frequent classes of its photos. Its "
            f"backbone is the first {config.blocks} blocks of {config.backbone}, at {config.side} "
            "px, and is not in its weights.",
        )
