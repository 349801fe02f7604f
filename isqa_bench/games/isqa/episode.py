"""One finished game, as metrics and reports read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .rules import BOX_COST
from .samples import Sample

if TYPE_CHECKING:
    from PIL.Image import Image

    from .dataset import Questions

SparseInk = tuple[NDArray[np.int32], NDArray[np.uint8]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Turn:
    """One round: the ink added, the answer given, and the boxes then requested.

    `pixels` are indices in reading order and `ink` their levels from 1 to 255. A box is
    (left, top, right, bottom, weight), with a weight from 1 to 255, as it arrived. `altered` holds
    the pixels and ink that arrived, under rules that change them.
    """

    pixels: NDArray[np.int32]
    ink: NDArray[np.uint8]
    answer: str
    raw_answer: str
    boxes: tuple[tuple[int, ...], ...] = ()
    altered: SparseInk | None = None

    @property
    def delivered(self) -> SparseInk:
        """The pixels and ink that the receiver got."""
        return self.altered or (self.pixels, self.ink)


@dataclass(frozen=True, kw_only=True, eq=False)
class Episode:
    """A game's transcript and its truth. `size` is (height, width)."""

    sample: Sample
    size: tuple[int, int]
    turns: tuple[Turn, ...]
    _data: Callable[[], "Questions"] | None = None

    def __repr__(self) -> str:
        answered = f", answered {self.answer!r}" if self.turns else ""
        return f"<Episode {self.sample.id}: {self.sample.question!r}{answered}>"

    @property
    def answer(self) -> str:
        """The last answer, which is the one that counts."""
        return self.turns[-1].answer

    @property
    def spent(self) -> int:
        """Pixels, and five for each box."""
        return sum(len(turn.pixels) + BOX_COST * len(turn.boxes) for turn in self.turns)

    def canvas(self, round: int | None = None) -> NDArray[np.float32]:
        """The receiver's canvas [H,W] after a round, by default the last. 1 is white."""
        ink = np.zeros(self.size[0] * self.size[1], np.uint8)
        for pixels, levels in (turn.delivered for turn in self.turns[:round]):
            ink[pixels] = np.maximum(ink[pixels], levels)
        return (1 - ink.astype(np.float32) / 255).astype(np.float32).reshape(self.size)

    def image(self) -> "Image":
        """The image that the sender saw, loaded now."""
        if self._data is None:
            raise LookupError("this episode was opened without its suite, so it has no image")
        return self._data().recent_image(self.sample.image_id).copy()

    def lineup(self, count: int) -> list["Image"]:
        """The other images of its own one's `kit.block_of` so many. They are shared, not copies."""
        if self._data is None:
            raise LookupError("this episode was opened without its suite, so it has no lineup")
        return self._data().lineup(self.sample.image_id, count)

    def reference(self) -> NDArray[np.float32]:
        """The suite's reference drawing of the image, as a canvas [H,W]."""
        if self._data is None:
            raise LookupError("this episode was opened without its suite, so it has no reference")
        return self._data().reference(self.sample.image_id).copy()
