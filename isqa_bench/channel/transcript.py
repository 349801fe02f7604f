"""Messages as an episode stores them, their size in bits, and the canvas that they add up to.

Each class has a property `bits`, which is the length of an encoding that its `decode` reads back.
Nothing here imports torch, so that stored runs open quickly.
"""

import io
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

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

    def encode(self) -> bytes:
        """Return `packed` under raw DEFLATE. An empty drawing is not sent, and has no bytes."""
        return _compress(self.packed()) if len(self.pixels) else b""

    @classmethod
    def decode(cls, code: bytes) -> Self:
        """Read what `encode` wrote."""
        packed = np.frombuffer(zlib.decompress(code, wbits=-15) if code else b"\0", np.uint8)
        ends = np.flatnonzero(packed < _CARRY)  # where each number ends
        totals = packed.cumsum(dtype=np.int64)[ends]
        count = totals[0]
        return cls((totals[1 : count + 1] - count).astype(np.int32), packed[ends[count] + 1 :])

    @property
    def bits(self) -> int:
        """The length of `encode`."""
        return 8 * len(self.encode())


class SentStrokes(NamedTuple):
    """A drawing of strokes, as points[S,P,2] with coordinates from 0 to 255."""

    points: NDArray[np.uint8]

    def encode(self) -> bytes:
        """Return a byte for each coordinate. The number of points in a stroke is a free header."""
        return self.points.tobytes()

    @classmethod
    def decode(cls, code: bytes, points_per_stroke: int) -> Self:
        """Read what `encode` wrote."""
        return cls(np.frombuffer(code, np.uint8).reshape(-1, points_per_stroke, 2))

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
        return 8 * len(_compress(self.packed())) if self.boxes else 0


class FixedBoxes(NamedTuple):
    """A request under a budget in bits, where every box on a canvas of `size` costs the same."""

    boxes: tuple[WeightedBox, ...]
    size: tuple[int, int]

    def encode(self) -> str:
        """Return a string of 0 and 1: each box's first and last column and row, and its weight."""
        numbers = (
            zip((left, top, right - 1, bottom - 1, weight), _box_fields(self.size), strict=True)
            for left, top, right, bottom, weight in self.boxes
        )
        return "".join(f"{number:0{width}b}" for box in numbers for number, width in box)

    @classmethod
    def decode(cls, code: str, size: tuple[int, int]) -> Self:
        """Read what `encode` wrote."""
        widths = _box_fields(size) * (len(code) // box_bits(size))
        ends = zip(np.cumsum(widths, dtype=int), widths, strict=True)
        numbers = np.array([int(code[end - width : end], 2) for end, width in ends], int)
        boxes = numbers.reshape(-1, 5) + np.array([0, 0, 1, 1, 0])
        return cls(tuple(map(tuple, boxes.tolist())), size)

    @property
    def bits(self) -> int:
        """The length of `encode`."""
        return len(self.boxes) * box_bits(self.size)


@dataclass(frozen=True, kw_only=True, eq=False)
class Transmission:
    """One episode's message of any kind, as it was sent and before any noise.

    Attributes:
        kind: "pixels", "strokes", "svg", or the name of a `Message` class, such as "ImageFile".
        code: The encoding that was charged for. It is empty if nothing was sent.
        points_per_stroke: For strokes and SVG, the free header that `SentStrokes.decode` takes.
        suffix, original: The file that the sender gave, unless it sent pixels or strokes.
        picture: The image [h,w,3] that the code stands for, before it is stretched to the canvas.
        text: The text that the code stands for.
    """

    kind: str
    code: bytes = b""
    points_per_stroke: int = 0
    suffix: str = ""
    original: bytes = b""
    picture: NDArray[np.uint8] | None = None
    text: str | None = None

    @property
    def bits(self) -> int:
        """The length of its code."""
        return 8 * len(self.code)

    @property
    def is_ink(self) -> bool:
        """Whether it adds ink to the canvas, so that costs in pixels and judges apply to it."""
        return self.kind in ("pixels", "strokes", "svg")

    @property
    def strokes(self) -> NDArray[np.uint8] | None:
        """The points [S,P,2] of its strokes, from 0 to 255, or None for another kind."""
        count = self.points_per_stroke
        return SentStrokes.decode(self.code, count).points if count else None


def box_bits(size: tuple[int, int]) -> int:
    """Return what a box costs under a budget in bits: 36 at 128 x 128 pixels, and 40 at 224."""
    return sum(_box_fields(size))


def _box_fields(size: tuple[int, int]) -> list[int]:
    rows, columns = (max(side - 1, 1).bit_length() for side in size)
    return [columns, rows, columns, rows, 8]


def pack_transmissions(
    messages: Sequence[Transmission | None],
) -> tuple[dict[str, object], dict[str, NDArray[np.uint8]]]:
    """Return the field and the array that store each round's message, if any round has one."""
    if not any(messages):
        return {}, {}
    headers: list[dict[str, object] | None] = []
    content = b""
    for message in messages:
        headers.append(None)
        if message:
            shape = None if message.picture is None else message.picture.shape
            lengths = {"code": len(message.code), "original": len(message.original)}
            headers[-1] = {**vars(message), **lengths, "picture": shape}
            content += message.code + message.original
            content += b"" if message.picture is None else message.picture.tobytes()
    return {"messages": headers}, {"messages": np.frombuffer(content, np.uint8)}


def unpack_transmissions(
    fields: Mapping[str, Any], arrays: Mapping[str, NDArray[np.uint8]]
) -> list[Transmission | None]:
    """Read what `pack_transmissions` added to a record that has the field `turns`."""
    if "messages" not in fields:
        return [None] * len(fields["turns"])
    content = io.BytesIO(arrays["messages"].tobytes())

    def read(header: Mapping[str, Any]) -> Transmission:
        parts = {**header, **{name: content.read(header[name]) for name in ("code", "original")}}
        if shape := header["picture"]:
            parts["picture"] = np.frombuffer(content.read(np.prod(shape)), np.uint8).reshape(shape)
        return Transmission(**parts)

    return [read(header) if header else None for header in fields["messages"]]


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


def stretch(picture: NDArray[np.uint8], size: tuple[int, int], colour: bool) -> NDArray[np.uint8]:
    """Return a sent image on a canvas of (height, width), as [H,W,3] or in grey as [H,W,1]."""
    image = Image.fromarray(picture).resize(size[::-1], Image.Resampling.BICUBIC)
    return np.asarray(image) if colour else np.asarray(image.convert("L"))[..., None]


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


def _compress(content: bytes) -> bytes:
    return zlib.compress(content, 9, wbits=-15)
