"""Messages as an episode stores them, their size in bits, and the canvas that they add up to.

Each medium has one class here, with a property `bits`. Nothing here imports torch, so that stored
runs open quickly.
"""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

LEVELS = 255  # Ink, box weights and stroke coordinates are all quantised to 8 bits.
_CARRY = 255  # In a packed number, a byte of this value says that another byte follows.

Canvas = NDArray[np.float32]  # [H,W], from 0 to 1, where 1 is white
WeightedBox = tuple[int, ...]  # left, top, right, bottom, and a weight from 1 to 255


class SparseInk(NamedTuple):
    """A drawing of pixels: their indices in reading order, and their levels from 1 to 255."""

    pixels: NDArray[np.int32]
    levels: NDArray[np.uint8]

    def packed(self) -> bytes:
        """Return the number of pixels, the gaps between them and their levels, as bytes."""
        gaps = self.pixels[1:] - self.pixels[:-1]
        positions = np.concatenate([[len(self.pixels)], self.pixels[:1], gaps])
        return _pack(positions) + self.levels.tobytes()

    @property
    def bits(self) -> int:
        """The compressed size. An empty drawing is not sent, and has none."""
        return _compressed_bits(self.packed()) if len(self.pixels) else 0


class SentStrokes(NamedTuple):
    """A drawing of strokes, as points[S,P,2] with coordinates from 0 to 255."""

    points: NDArray[np.uint8]

    @property
    def bits(self) -> int:
        """Eight for each coordinate, since strokes are too short to compress."""
        return 8 * self.points.size


class SentBoxes(NamedTuple):
    """A request, as (left, top, right, bottom, weight) for each of its boxes."""

    boxes: tuple[WeightedBox, ...]

    def packed(self) -> bytes:
        """Return the five numbers of each box, as bytes."""
        return _pack(np.ravel(self.boxes))

    @property
    def bits(self) -> int:
        """The compressed size. An empty request is not sent, and has none."""
        return _compressed_bits(self.packed()) if self.boxes else 0


def sparse_ink(levels: NDArray[np.uint8]) -> list[SparseInk]:
    """Return the sparse form of each drawing in levels[B,...]."""
    size = levels[0].size
    indices = np.flatnonzero(levels > 0)
    ends = np.searchsorted(indices, size * np.arange(1, len(levels)))
    pixels = np.split((indices % size).astype(np.int32), ends)
    return list(map(SparseInk, pixels, np.split(levels.ravel()[indices], ends)))


def render_canvas(drawings: Iterable[SparseInk], size: tuple[int, int]) -> Canvas:
    """Return the canvas of size (height, width) with these drawings on it. Darker ink wins."""
    ink = np.zeros(size[0] * size[1], np.uint8)
    for pixels, levels in drawings:
        ink[pixels] = np.maximum(ink[pixels], levels)
    return (1 - ink.astype(np.float32) / LEVELS).astype(np.float32).reshape(size)


def canvas_image(canvas: NDArray[np.floating]) -> Image.Image:
    """Return a canvas [H,W] as a greyscale Pillow image."""
    return Image.fromarray((canvas * LEVELS).round().astype(np.uint8))


def _pack(numbers: NDArray[np.integer]) -> bytes:
    """Write each number as bytes that add up to it, of which only the last is under 255."""
    carries, remainders = np.divmod(numbers, _CARRY)
    ends = (carries + 1).cumsum()
    packed = np.full(ends[-1], _CARRY, np.uint8)
    packed[ends - 1] = remainders
    return packed.tobytes()


def _compressed_bits(content: bytes) -> int:
    """Return the size under raw DEFLATE."""
    return 8 * len(zlib.compress(content, 9, wbits=-15))
