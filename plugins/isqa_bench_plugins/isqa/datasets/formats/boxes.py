"""Photos with labelled boxes, as the readers of COCO and Visual Genome both return them."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from isqa_bench import InputError
from isqa_bench.kit import refuse_lfs_pointer

Box = tuple[float, float, float, float]  # left, top, right, bottom
Size = tuple[float, float]  # width, height

# For each EXIF orientation: whether to swap the axes, then whether to flip x, and y.
_ORIENTATIONS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


@dataclass(frozen=True, slots=True)
class Thing:
    """One labelled object. `kind` is the name of its class.

    Checkpoints hash its `repr`, so renaming the class or a field would stop them from resuming.
    """

    kind: str
    box: Box
    attributes: tuple[str, ...] = ()


@dataclass(frozen=True)
class AnnotatedPhoto:
    """A photo and its objects, whose boxes are fractions of the annotation's `size`.

    `crowds` are the classes of which the photo shows more objects than have a box. The boxes were
    drawn on the stored pixels, or if `upright` on the photo as its EXIF orientation turns it.
    """

    file: Path
    size: Size
    things: tuple[Thing, ...]
    coco_id: str | None
    crowds: frozenset[str] = frozenset()
    upright: bool = False

    def on_canvas(self, side: int) -> tuple[Thing, ...]:
        """Return the objects, with their boxes on the upright square that `load_image` gives."""
        orientation, stored_size = orientation_and_size(self.file)
        # An annotation that gives the size of the turned photo was drawn on the turned photo.
        if self.upright or (orientation > 4 and is_transposed(stored_size, self.size)):
            orientation = 1
        swap, flip_x, flip_y = _ORIENTATIONS[orientation]

        def transform(box: Box) -> Box:
            left, top, right, bottom = box
            if swap:
                left, top, right, bottom = top, left, bottom, right
            if flip_x:
                left, right = 1 - right, 1 - left
            if flip_y:
                top, bottom = 1 - bottom, 1 - top
            return side * left, side * top, side * right, side * bottom

        return tuple(replace(thing, box=transform(thing.box)) for thing in self.things)

    def labelled_boxes(self, side: int) -> list[tuple[str, Box]]:
        """Return the class and the box of each object of `on_canvas`."""
        return [(thing.kind, thing.box) for thing in self.on_canvas(side)]


def orientation_and_size(file: Path) -> tuple[int, tuple[int, int]]:
    """Return a photo's EXIF orientation, and its width and height as it is stored."""
    with Image.open(file) as photo:
        orientation = photo.getexif().get(ExifTags.Base.Orientation)
        return orientation if orientation in _ORIENTATIONS else 1, photo.size


def is_transposed(size: Size, other: Size) -> bool:
    """Return whether one size is landscape and the other portrait."""
    return (size[0] - size[1]) * (other[0] - other[1]) < 0


class BoxClipper:
    """Clips boxes to their photo, drops those with nothing left, and counts both."""

    def __init__(self) -> None:
        self._clipped = self._dropped = 0

    def clip(
        self, size: Size, kind: str, xywh: Iterable[float], attributes: Iterable[str] = ()
    ) -> Thing | None:
        """Return the object for a left, top, width and height in pixels, or None to drop it."""
        x, y, width, height = map(float, xywh)
        unclipped = x / size[0], y / size[1], (x + width) / size[0], (y + height) / size[1]
        left, top, right, bottom = (min(max(edge, 0), 1) for edge in unclipped)
        if not (kind and left < right and top < bottom and all(map(math.isfinite, unclipped))):
            self._dropped += 1
            return None
        if (left, top, right, bottom) != unclipped:
            self._clipped += 1
        return Thing(kind, (left, top, right, bottom), tuple(attributes))

    def notes(self, file: Path) -> list[str]:
        """Return a note for the user if any box was changed."""
        if not (self._clipped or self._dropped):
            return []
        return [
            f"{file.name}: {self._clipped:,} boxes are clipped to their photo, and "
            f"{self._dropped:,} are dropped as empty, unnamed or outside it."
        ]


@contextmanager
def open_json(file: Path) -> Iterator[Any]:
    """Yield a JSON file's content. A wrong key or type inside the block is blamed on the file."""
    refuse_lfs_pointer(file)
    if file.suffix.lower() == ".zip":
        raise InputError(f"{file} is an archive. Unzip it, and give --data its folder.")
    try:
        yield json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}).") from error
    except KeyError as error:
        raise InputError(f"{file}: an entry lacks {error}, or names an id not listed.") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file}: not JSON in its dataset's format ({error}).") from error
