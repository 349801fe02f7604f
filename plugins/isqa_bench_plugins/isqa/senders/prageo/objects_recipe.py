"""Training a sender on the questions that `mcan-dino` learns from."""

import random
from collections import defaultdict

from isqa_bench import InputError
from isqa_bench_plugins.isqa.detectors.dino_rcnn.dev import DEV_BUDGETS
from isqa_bench_plugins.isqa.recipes.photos.album import Album, Photo, with_objects
from isqa_bench_plugins.isqa.recipes.photos.questions import Asked, generated, human

from .photo_recipe import PhotoSenderRecipe


class ObjectsSenderRecipe(PhotoSenderRecipe):
    """A photo that allows no question is left out."""

    dev_budgets = DEV_BUDGETS

    def _open(self) -> Album:
        album, rng = with_objects(self.config), random.Random(self.config.seed)
        self._asked: dict[Photo, list[Asked]] = defaultdict(list)
        for photos in (album.train, album.dev):
            for kind in (*generated(photos, album.size, rng).values(), human(photos)):
                for each in kind:
                    self._asked[each.photo].append(each)
            photos[:] = [each for each in photos if each in self._asked]
            if not photos:
                raise InputError(f"{self.config.data}: too few photos for balanced questions.")
        return album

    def ask(self, scene: Photo, rng: random.Random) -> Asked:
        return rng.choice(self._asked[scene])
