"""The sketches that a card's figures are of."""

from collections.abc import Iterator

from torch import Tensor

from ..photos.album import Album
from ..scenes.batches import plain_sketches

DEV_BUDGETS = (0.03, 0.1)
_BATCH = 16


def dev_sketches(album: Album, budget: float) -> Iterator[Tensor]:
    for start in range(0, len(album.dev), _BATCH):
        yield plain_sketches(album.pictures(album.dev[start : start + _BATCH]), budget)
