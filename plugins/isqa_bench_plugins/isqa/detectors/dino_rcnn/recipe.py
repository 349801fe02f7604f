"""Training the heads of a Faster R-CNN on cached tokens."""

import random

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench.kit import Recipe, Trained, mean_average_precision
from isqa_bench_plugins.common.models import DINOV2_FILES
from isqa_bench_plugins.isqa.recipes.photos.album import commonest, true_boxes, with_objects

from ..sketch_rcnn.detector import Truth
from .detector import DinoRCNN
from .dev import DEV_BUDGETS, dev_sketches
from .views import Views


class DinoDetectorRecipe(Recipe):
    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.album = album = with_objects(config)
        self.training_data = self.album.training_data
        classes = commonest((e.kind for photo in album.train for e in photo.things), config.classes)
        self.places = {name: place for place, name in enumerate(classes)}
        config.model.roi_head.bbox_head.num_classes = len(classes)
        self.params = {"model": config.model.to_dict(), "classes": classes}
        self.params |= {key: config[key] for key in ("backbone", "side", "blocks")}
        self.detector = DinoRCNN(**self.params, weights=None).to(self.device)
        self.network = self.detector.rcnn
        self.detector.rcnn.init_weights()
        self.views = Views(self, album, self.detector.backbone, range(config.views))

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        tokens, truth = self.next_batch(len(self.views.all), self._load)
        with self.autocast():
            features = self.detector.from_tokens(tokens.to(self.device))
        frames = torch.empty(len(truth), 0, self.album.size, self.album.size, device=self.device)
        return self.detector.losses(features, frames, truth)

    def _load(self, rows: list[int], rng: random.Random) -> tuple[Tensor, Truth]:
        views = [self.views.all[row] for row in rows]
        truth = [true_boxes(each.photo.things, self.places) for each in views]
        return self.views.tokens(views), truth

    def evaluate(self) -> dict[str, float]:
        truth = [true_boxes(each.things, self.places) for each in self.album.dev]
        figures = {}
        for budget in DEV_BUDGETS if any(len(kinds) for _, kinds in truth) else ():
            sketches = dev_sketches(self.album, budget)
            found = [e for some in sketches for e in self.detector.detections(some.to(self.device))]
            label = f"Dev mAP@0.5 on {len(truth)} photos, `edges` at budget {budget}"
            figures[label] = mean_average_precision(found, truth)[0]
        return figures

    def describe(self) -> Trained:
        config = self.config
        return Trained(
            kind="detector",
            target=f"{__package__}.detector:DinoRCNN",
            summary="An MMDetection Faster R-CNN over a frozen DINOv2, for sketches of photos.",
            trained_on=f"{config.views} sketches each of {self.album.name}",
            params=self.params,
            settable=("backbone",),
            downloads={"backbone": DINOV2_FILES},
            limits=f"It knows the {len(self.places)} commonest classes of its photos. Its backbone "
            f"is the first {config.blocks} blocks of {config.backbone}, at {config.side} px, and "
            "is not in its weights.",
        )
