"""Several sketches of each photo, which pass through the backbone once and are kept."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from safetensors.torch import save
from torch import Tensor

from isqa_bench.kit import Recipe, line_drawing
from isqa_bench_plugins.common.tensors import fingerprint
from isqa_bench_plugins.isqa.datasets.scenes.batches import thinned
from isqa_bench_plugins.isqa.recipes.photos.album import Album, Photo
from isqa_bench_plugins.isqa.recipes.photos.cache import read_tensors

from .backbone import Backbone


@dataclass(frozen=True, eq=False)
class View:
    """Those of odd number show `photo` in a mirror, and its boxes are already turned."""

    photo: Photo
    number: int

    @property
    def name(self) -> str:
        return f"{self.photo.id}-{self.number}.safetensors"


class Views:
    """`all` are of the album's training photos, with each photo's views together."""

    def __init__(self, recipe: Recipe, album: Album, backbone: Backbone, numbers: range) -> None:
        config = recipe.config
        self.all: list[View] = []
        for photo in album.train:
            ways = photo, photo.mirrored(album.size)
            self.all += [View(ways[number % 2], number) for number in numbers]

        @lru_cache(maxsize=2)
        def lines(id: str) -> Tensor:
            return line_drawing(album.pictures([by_id[id]]))

        def sketch(view: View) -> Tensor:
            """The same whichever others are made with it, so that a cache resumes exactly."""
            ink, rng = lines(view.photo.id), random.Random(view.name)
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(rng.getrandbits(32))
                ink = ink.flip(-1) if view.number % 2 else ink
                return thinned(ink, [view.photo], rng, config.budgets, config.boxed)

        @torch.no_grad()
        def make(rows: list[int]) -> list[bytes]:
            canvas = torch.cat([sketch(self.all[row]) for row in rows]).to(recipe.device)
            with recipe.autocast():
                return [save({"tokens": each.half().cpu()}) for each in backbone(canvas)]

        by_id = {each.id: each for each in album.train}
        boxes = [[(e.kind, e.box) for e in photo.things] for photo in album.train]
        self.identity = [album.size, config.budgets, config.boxed, backbone.side, boxes]
        self.identity += [fingerprint(backbone)]
        names = [each.name for each in self.all]
        files = recipe.cached("tokens", self.identity, names, make, uses=[])
        self._files = dict(zip(self.all, files, strict=True))

    def tokens(self, views: Sequence[View]) -> Tensor:
        return torch.stack([read_tensors(self._files[each])["tokens"] for each in views]).float()
