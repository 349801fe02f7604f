"""Photos that lie inside Parquet files. Those that are played are copied out, and no others."""

import base64
import hashlib
import re
import shutil
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from PIL.Image import Image

from isqa_bench import InputError
from isqa_bench.kit import Row, load_image

from .parquet import cells_of, opened

# A data URL, or else how a PNG, JPEG, GIF or WebP file begins.
_BASE64 = re.compile(r"(?:data:[^,]*;base64,|(?=iVBORw0K|/9j/|R0lGOD|UklGR))([\w+/=\s]+)")
_unpacking = threading.Lock()


class _Place(NamedTuple):
    file: Path
    group: int
    row: int
    label: str
    digest: bytes


def content_of(cell: object) -> bytes | None:
    """Return the photo in a cell: bytes, base64, the hub's {bytes, path}, or a list of one."""
    found = only_item(cell)
    found = dict(found).get("bytes") if isinstance(found, dict | tuple) else found
    if isinstance(found, str) and (encoded := _BASE64.fullmatch(found)):
        with suppress(ValueError):
            return base64.b64decode(encoded[1])
    return found if isinstance(found, bytes) else None


def only_item(cell: object) -> object:
    return cell[0] if isinstance(cell, list) and len(cell) == 1 else cell


def image_cell(row: Row) -> object:
    cell = only_item(next(iter(row.values("image")), None))
    if isinstance(cell, list) and cell:
        raise row.fault(f"it has {len(cell)} images, and a question is about one")
    return cell or None


class Embedded:
    def __init__(self) -> None:
        self._places: dict[str, _Place] = {}
        self._folder: Path | None = None

    def __bool__(self) -> bool:
        return bool(self._places)

    def add(self, row: Row, group: int, place: int, image_id: str | None = None) -> str:
        """Notes where the row's photo is, and returns its id, which is by default its digest."""
        content = content_of(image_cell(row))
        digest = hashlib.sha256(content or b"").digest()
        image_id = image_id or digest.hex()[:16]
        first = self._places.setdefault(image_id, _Place(row.path, group, place, row.place, digest))
        if first.digest != digest:
            raise row.fault(
                f"image {image_id} is another photo in {first.file.name}, {first.label}"
            )
        return image_id

    def digest(self, image_id: str) -> bytes:
        return self._places[image_id].digest

    def image(self, image_id: str, size: int) -> Image:
        self.unpack([image_id])
        place, copy = self._places[image_id], self._copy(image_id)
        try:
            return load_image(copy, size)
        except InputError as error:
            cause = (
                str(error).removeprefix(f"{copy}: ") if copy.stat().st_size else "it has no image."
            )
            raise InputError(f"{place.file}, {place.label}: {cause}") from error

    def unpack(self, image_ids: Iterable[str]) -> None:
        """In one pass over each row group that holds any."""
        with _unpacking:
            wanted: dict[tuple[Path, int], dict[int, str]] = defaultdict(dict)
            for id in (each for each in image_ids if not self._copy(each).exists()):
                place = self._places[id]
                wanted[place.file, place.group][place.row] = id
            for (file, group), ids in sorted(wanted.items()):
                with opened(file) as parquet:
                    column = next(
                        e for e in parquet.schema_arrow.names if e.strip().casefold() == "image"
                    )
                    rows = islice(cells_of(parquet, group, [column]), max(ids) + 1)
                    for row, cells in enumerate(rows):
                        if row in ids:
                            self._keep(ids[row], content_of(cells[column]) or b"")

    def _keep(self, image_id: str, content: bytes) -> None:
        place, copy = self._places[image_id], self._copy(image_id)
        if hashlib.sha256(content).digest() != place.digest:
            raise InputError(
                f"{place.file} has changed since it was opened. Give the command again."
            )
        try:
            copy.write_bytes(content)
        except OSError as error:
            copy.unlink(missing_ok=True)
            raise InputError(
                f"{copy.parent}: cannot hold the photos to play ({error.strerror}). Set TMPDIR to "
                "a folder with room, or give a lower --limit."
            ) from error

    def _copy(self, image_id: str) -> Path:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="isqa-bench-photos-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        return self._folder / self._places[image_id].digest.hex()
