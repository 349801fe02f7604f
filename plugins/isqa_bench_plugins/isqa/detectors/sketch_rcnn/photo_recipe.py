"""Training the detector on sketches of COCO's or Visual Genome's photos."""

import random
from collections.abc import Sequence

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench.kit import Trained
from isqa_bench_plugins.isqa.datasets.scenes.batches import thinned
from isqa_bench_plugins.isqa.recipes.photos.album import Photo, commonest, true_boxes, with_boxes
from isqa_bench_plugins.isqa.recipes.photos.drawings import Drawings

from .recipe import DetectorRecipe, sees_rgb

_DEV_BATCH = 4


class PhotoDetectorRecipe(DetectorRecipe):
    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.album = with_boxes(config)
        self.training_data = self.album.training_data
        things = [thing for photo in self.album.train for thing in photo.things]
        classes = commonest((each.kind for each in things), config.classes)
        words = commonest((word for each in things for word in each.attributes), config.attributes)
        self.places = {name: place for place, name in enumerate(classes)}
        self.words = {word: place for place, word in enumerate(words)}
        self.drawings = Drawings(self, self.album, sees_rgb(config))
        self.build(classes, attributes=words, short_side=config.short_side)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        photos, canvas = self.next_batch(len(self.album.train), self._load)
        if self.config.budgets and not self.drawings.rgb:
            canvas = thinned(1 - canvas, photos, rng, self.config.budgets)
        canvas, truth = canvas.to(self.device), [true_boxes(p.things, self.places) for p in photos]
        with self.autocast():
            features = self.network.extract(canvas)
            losses = self.network.losses(features, canvas, truth)
            if self.words:
                loss = self.network.attribute_loss(
                    features, canvas, truth, self._attributes(photos)
                )
                losses["attributes"] = self.config.attribute_weight * loss
        return losses

    def _load(self, rows: list[int], rng: random.Random) -> tuple[list[Photo], Tensor]:
        """Half of the photos are mirrored."""
        photos, side = [self.album.train[row] for row in rows], self.album.size
        canvas = self.drawings.of(photos).clone()
        for row, photo in enumerate(photos):
            if rng.random() < 0.5:
                photos[row], canvas[row] = photo.mirrored(side), canvas[row].flip(-1)
        return photos, canvas

    def _attributes(self, photos: Sequence[Photo]) -> Tensor:
        known = [each for photo in photos for each in photo.things if each.kind in self.places]
        marks = torch.zeros(len(known), len(self.words), dtype=torch.bool)
        for row, thing in enumerate(known):
            marks[row, [self.words[each] for each in thing.attributes if each in self.words]] = True
        return marks.to(self.device)

    def evaluate(self) -> dict[str, float]:
        dev = self.album.dev
        truth = [true_boxes(each.things, self.places) for each in dev]
        if not any(len(labels) for _, labels in truth):
            return {}
        batches = (dev[start : start + _DEV_BATCH] for start in range(0, len(dev), _DEV_BATCH))
        plain, weighted = self.score(map(self.drawings.of, batches), truth)
        on = f"on {len(dev)} whole {'images' if self.drawings.rgb else 'drawings'}"
        return {f"Dev mAP@0.5 {on}": plain, f"Dev weighted mAP@0.5 {on}": weighted}

    def describe(self) -> Trained:
        drawn = "" if self.drawings.rgb else f", drawn by {self.config.reference}"
        limits = f"It knows the {len(self.places):,} commonest classes of its photos."
        return self.declare(self.album.name + drawn, limits)
