"""Labelled boxes on photos, whichever data set's files they come from."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from isqa_bench import InputError
from isqa_bench.kit import refuse_lfs_pointer

Box = tuple[float, float, float, float]

# For each EXIF orientation: whether the axes swap, then whether x and y run backwards.
_TURNS = {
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
    kind: str
    box: Box
    attributes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Annotated:
    """Its boxes are shares of `size`, the width and height that the annotation gives.

    `crowds` are the kinds of which it has more than its boxes show. The boxes were drawn on the
    stored pixels, unless they are `upright`: on the photo as its EXIF orientation turns it.
    """

    file: Path
    size: tuple[float, float]
    things: tuple[Thing, ...]
    coco_id: str | None
    crowds: frozenset[str] = frozenset()
    upright: bool = False

    def on_canvas(self, side: int) -> tuple[Thing, ...]:
        """Return the boxes on the upright photo, squashed to a square as `load_image` does."""
        orientation, stored = orientation_and_size(self.file)
        swap, *backwards = _TURNS.get(orientation, (False, False, False))
        # An annotation that gives the size of the turned photo was drawn on that.
        if self.upright or (swap and are_crosswise(stored, self.size)):
            swap, backwards = False, [False, False]

        def placed(box: Box) -> Box:
            spans = [box[0::2], box[1::2]][:: -1 if swap else 1]
            (left, right), (top, bottom) = (
                (1 - high, 1 - low) if back else (low, high)
                for (low, high), back in zip(spans, backwards, strict=True)
            )
            return side * left, side * top, side * right, side * bottom

        return tuple(replace(each, box=placed(each.box)) for each in self.things)


def orientation_and_size(file: Path) -> tuple[int, tuple[int, int]]:
    """Return a photo's EXIF orientation, and its width and height as it is stored."""
    with Image.open(file) as photo:
        orientation = photo.getexif().get(ExifTags.Base.Orientation)
        return orientation if orientation in _TURNS else 1, photo.size


def are_crosswise(size: tuple[float, float], other: tuple[float, float]) -> bool:
    """Return whether one size is wide and the other tall."""
    return (size[0] - size[1]) * (other[0] - other[1]) < 0


class Mender:
    """Clips boxes to their photo, drops those with nothing left, and counts both."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def things(
        self, size: tuple[float, float], found: Iterable[tuple[str, Iterable[Any], Iterable[str]]]
    ) -> tuple[Thing, ...]:
        """From each one's name, its left, top, width and height, and its attributes."""
        if not min(size) > 0:
            raise ValueError(f"a photo's size is {size}")
        kept = []
        for name, numbers, attributes in found:
            x, y, width, height = map(float, numbers)
            given = x / size[0], y / size[1], (x + width) / size[0], (y + height) / size[1]
            left, top, right, bottom = box = tuple(min(max(each, 0), 1) for each in given)
            if name and left < right and top < bottom and all(map(math.isfinite, given)):
                kept.append(Thing(name, (left, top, right, bottom), tuple(attributes)))
                self._counts["clipped"] += box != given
            else:
                self._counts["dropped"] += 1
        return tuple(kept)

    def notes(self, file: Path) -> list[str]:
        note = (
            f"{file.name}: {self._counts['clipped']:,} boxes are clipped to their photo, and "
            f"{self._counts['dropped']:,} are dropped as empty, unnamed or off it."
        )
        return [note] if self._counts.total() else []


@contextmanager
def reading(file: Path) -> Iterator[Any]:
    """Yields a JSON file's content, and blames the file for an entry of the wrong shape."""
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
        raise InputError(f"{file}: not JSON in its data set's format ({error}).") from error
