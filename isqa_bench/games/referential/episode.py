"""One finished game, as metrics and reports read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from isqa_bench.data.blocks import block_of

from .dealing import Deal
from .pictures import Picture

if TYPE_CHECKING:
    from PIL.Image import Image

    from .dataset import Album

LEVELS = 255  # of ink, and of a stroke's coordinates

SparseInk = tuple[NDArray[np.int32], NDArray[np.uint8]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Turn:
    """One round. `strokes` [S,P,2] have coordinates from 0 to 255, and are None for pixels.

    `pixels` is how many were sent or, by strokes, newly inked. `delivered` holds the indices, in
    reading order, and the levels of the ink that arrived.
    """

    strokes: NDArray[np.uint8] | None
    pixels: int
    delivered: SparseInk


@dataclass(frozen=True, kw_only=True, eq=False)
class Episode(Deal):
    """A deal and its transcript. `pick` is None after a timeout, and `size` is (height, width)."""

    size: tuple[int, int]
    turns: tuple[Turn, ...]
    pick: int | None
    discount: float
    _data: Callable[[], "Album"] | None = None

    def __repr__(self) -> str:
        return f"<Episode {self.sample.id}: {self.outcome}>"

    @property
    def right(self) -> bool:
        return self.pick == self.answer

    @property
    def outcome(self) -> str:
        return "timeout" if self.pick is None else "right" if self.right else "wrong"

    @property
    def reward(self) -> float:
        """1 or -1, discounted once for each round that the picker waited. A timeout earns 0."""
        sign = 0 if self.pick is None else 1 if self.right else -1
        return sign * self.discount ** (len(self.turns) - 1)

    @property
    def spent(self) -> int:
        """In pixels."""
        return sum(turn.pixels for turn in self.turns)

    def canvas(self, round: int | None = None) -> NDArray[np.float32]:
        """The picker's canvas [H,W] after a round, by default the last. 1 is white."""
        ink = np.zeros(self.size[0] * self.size[1], np.float32)
        for pixels, levels in (turn.delivered for turn in self.turns[:round]):
            ink[pixels] = np.maximum(ink[pixels], levels)
        return (1 - ink / LEVELS).astype(np.float32).reshape(self.size)

    def svg(self) -> str | None:
        """The strokes that were sent, as an SVG document. A sketch of pixels has none."""
        import torch

        from isqa_bench.channel.curves import strokes_svg

        drawn = [torch.tensor(e.strokes) / LEVELS for e in self.turns if e.strokes is not None]
        return strokes_svg([each for own in drawn for each in own], self.size) if drawn else None

    def image(self, picture: Picture | None = None) -> "Image":
        """What the sender saw, or else this one of the candidates, loaded now."""
        return self._album().image(picture or self.sample)

    def reference(self) -> NDArray[np.float32]:
        """The line drawing of what the sender saw, as a canvas [H,W]."""
        from isqa_bench.channel.batches import stack_images
        from isqa_bench.channel.lines import line_drawing

        return (1 - line_drawing(stack_images([self._album().pixels(self.sample)])))[0, 0].numpy()

    def lineup(self, count: int) -> list["Image"]:
        """The other pictures of its own one's `kit.block_of` so many."""
        album = self._album()
        block = block_of(album.suite.samples(None), self.sample, count)
        return [album.image(each) for each in block if each != self.sample]

    @property
    def has_images(self) -> bool:
        return self._data is not None

    def _album(self) -> "Album":
        if self._data is None:
            raise LookupError("this episode was opened without its suite, so it has no pictures")
        return self._data()
