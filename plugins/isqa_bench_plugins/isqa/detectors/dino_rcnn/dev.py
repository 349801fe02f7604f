"""The sketches that a card's figures are of."""

from collections.abc import Iterator

from torch import Tensor

from isqa_bench_plugins.isqa.datasets.scenes.batches import plain_sketches
from isqa_bench_plugins.isqa.recipes.photos.album import Album

DEV_BUDGETS = (0.03, 0.1)
_BATCH = 16


def dev_sketches(album: Album, budget: float) -> Iterator[Tensor]:
    for start in range(0, len(album.dev), _BATCH):
        yield plain_sketches(album.pictures(album.dev[start : start + _BATCH]), budget)
