"""Read Parquet files as the Hugging Face hub stores datasets, with the photos inside the rows.

Files are read a few rows at a time, so memory does not grow with the number of photos.
"""

import base64
import hashlib
import json
import re
import shutil
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL.Image import Image

from isqa_bench import InputError
from isqa_bench.kit import (
    Layout,
    NoSplit,
    Row,
    load_image,
    parquet_matches,
    refuse_lfs_pointer,
    split_of,
)

if TYPE_CHECKING:
    from pyarrow import DataType, Schema
    from pyarrow.parquet import ParquetFile

_MAGIC = b"PAR1"
_SHARD_NAME = re.compile(r"(.+?)-(\d+)-of-(\d+).*")
_BATCH_SIZE = 16  # rows
_BUFFER_SIZE = 1 << 20  # bytes. With no buffer, pyarrow reads a row group's whole column.
# A data URL, or base64 that starts as a PNG, JPEG, GIF or WebP file does.
_BASE64_IMAGE = re.compile(r"(?:data:[^,]*;base64,|(?=iVBORw0K|/9j/|R0lGOD|UklGR))([\w+/=\s]+)")

_extraction_lock = threading.Lock()


class RowPosition(NamedTuple):
    """Where a row is in its file: its row group, and its index in that group."""

    group: int
    row: int


def parquet_files(
    data: Path, split: str | None, default_split: str = ""
) -> tuple[list[Path], str | None]:
    """Return the files of one split that `data` is, holds or matches, and that split's name."""
    by_split: dict[str | None, list[Path]] = defaultdict(list)
    if data.is_file() and _is_parquet(data):
        by_split[split_of(data) or split].append(data)  # a renamed copy may be of any split
    for file in _visible_files(data) if data.exists() else parquet_matches(data):
        if file.is_file():
            by_split[split_of(file)].append(file)
    chosen = next(iter(by_split), None)
    if by_split and (split or len(by_split) > 1):
        chosen = split or default_split
        if chosen not in by_split:
            raise NoSplit.among(data, split, by_split)
    if data.is_dir():
        _require_every_shard(by_split[chosen])
    return by_split[chosen], chosen


def _visible_files(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*.parquet")) if folder.is_dir() else ():
        if not any(part.startswith(".") for part in file.relative_to(folder).parts):
            yield file


def _is_parquet(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            return file.suffix.lower() == ".parquet" or stream.read(len(_MAGIC)) == _MAGIC
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}).") from error


def _require_every_shard(files: Sequence[Path]) -> None:
    shard_numbers: dict[tuple[Path, int], set[str]] = defaultdict(set)
    for file in files:
        if match := _SHARD_NAME.fullmatch(file.stem):
            prefix, number, total = match.groups()
            shard_numbers[file.with_name(f"{prefix}-*.parquet"), int(total)].add(number)
    for (pattern, expected), numbers in shard_numbers.items():
        if len(numbers) < expected:
            raise InputError(
                f"{pattern.parent}: has only {len(numbers)} of the {expected} shards "
                f"{pattern.name}. Fetch the others, or give --data '{pattern}' to play only these."
            )


def parquet_rows(
    file: Path, layout: Layout, wanted: Collection[str]
) -> Iterator[tuple[Row, RowPosition]]:
    """Yield each row and its position. Only columns whose standard name is `wanted` are read."""
    with _open(file) as parquet:
        schema = parquet.schema_arrow
        names = {heading: layout.column(heading) for heading in schema.names}
        if missing := layout.lacking(list(names.values())):
            raise InputError(
                f"{file}: has no column {' or '.join(missing)}. "
                f"It has {', '.join(names) or 'none'}: rename the one meant."
            )
        headings = [heading for heading, name in names.items() if name in wanted]
        types, features = dict(zip(schema.names, schema.types, strict=True)), _hub_features(schema)
        number = 0
        for group in range(parquet.num_row_groups):
            for index, values in enumerate(_read_group(parquet, group, headings)):
                number += 1
                cells = [
                    (names[heading], _as_json(value, types[heading], features.get(heading)))
                    for heading, value in values.items()
                ]
                yield Row(file, f"row {number}", cells), RowPosition(group, index)


@contextmanager
def _open(file: Path) -> Iterator["ParquetFile"]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(file, buffer_size=_BUFFER_SIZE, pre_buffer=False) as parquet:
            yield parquet
    except (pyarrow.ArrowException, OSError) as error:
        refuse_lfs_pointer(file)
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{file}: not a whole Parquet file ({cause}).") from error


def _read_group(
    parquet: "ParquetFile", group: int, columns: Sequence[str]
) -> Iterator[dict[str, object]]:
    for batch in parquet.iter_batches(_BATCH_SIZE, [group], columns, use_threads=False):
        yield from batch.to_pylist()


def _hub_features(schema: "Schema") -> dict[str, object]:
    """Return how the `datasets` library describes each column, if it wrote the file."""
    with suppress(KeyError, TypeError, ValueError):
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    return {}


def _as_json(value: object, data_type: "DataType", feature: object) -> object:
    """Convert a cell as `parse_json` would: a number to text, NaN to None, an object to a tuple.

    `feature` is how the `datasets` library describes the cell. It holds a ClassLabel's names.
    """
    item = feature[0] if isinstance(feature, list) and feature else feature
    description = item.get("feature", item) if isinstance(item, dict) else {}
    if isinstance(value, dict):
        return tuple(
            (key, _as_json(field, data_type.field(key).type, description.get(key)))
            for key, field in value.items()
        )
    if isinstance(value, list):
        item_type = getattr(data_type, "value_type", data_type)
        return [_as_json(element, item_type, description) for element in value]
    if value is None or isinstance(value, str | bytes | bool):
        return value
    if isinstance(value, int) and description.get("_type") == "ClassLabel":
        return dict(enumerate(description.get("names", ()))).get(value)  # -1 means no label
    if isinstance(value, float) and getattr(data_type, "bit_width", None) in (16, 32):
        value = np.dtype(f"float{data_type.bit_width}").type(value)  # prints 0.1, not 0.10000000149
    return str(value) if value == value else None


def image_cell(row: Row) -> object:
    """Return the value in a row's `image` column, or None. A list of one image is unwrapped."""
    cell = _unwrap(next(iter(row.values("image")), None))
    if isinstance(cell, list) and cell:
        raise row.fault(f"it has {len(cell)} images, and a question is about one")
    return cell or None


def image_bytes(cell: object) -> bytes | None:
    """Return the photo in a cell: bytes, base64, the hub's {bytes, path}, or a list of one."""
    content = _unwrap(cell)
    if isinstance(content, dict | tuple):
        content = dict(content).get("bytes")
    if isinstance(content, str) and (match := _BASE64_IMAGE.fullmatch(content)):
        with suppress(ValueError):
            return base64.b64decode(match[1])
    return content if isinstance(content, bytes) else None


def _unwrap(cell: object) -> object:
    return cell[0] if isinstance(cell, list) and len(cell) == 1 else cell


class _PhotoLocation(NamedTuple):
    file: Path
    position: RowPosition
    row_label: str
    digest: bytes


class EmbeddedPhotos:
    """An index of the photos inside Parquet files.

    A photo is extracted to a temporary folder when it is first needed.
    """

    def __init__(self) -> None:
        self._locations: dict[str, _PhotoLocation] = {}
        self._folder: Path | None = None

    def __bool__(self) -> bool:
        return bool(self._locations)

    def add(self, row: Row, position: RowPosition, image_id: str | None = None) -> str:
        """Record where a row's photo is, and return its id, which by default is its digest."""
        digest = hashlib.sha256(image_bytes(image_cell(row)) or b"").digest()
        image_id = image_id or digest.hex()[:16]
        location = _PhotoLocation(row.path, position, row.place, digest)
        first = self._locations.setdefault(image_id, location)
        if first.digest != digest:
            raise row.fault(
                f"image {image_id} is another photo in {first.file.name}, {first.row_label}"
            )
        return image_id

    def digest(self, image_id: str) -> bytes:
        return self._locations[image_id].digest

    def image(self, image_id: str, size: int) -> Image:
        """Load a photo as `load_image` does. An error names the photo's file and row."""
        self.extract([image_id])
        location, path = self._locations[image_id], self._extracted_path(image_id)
        try:
            return load_image(path, size)
        except InputError as error:
            is_empty = not path.stat().st_size
            cause = "it has no image." if is_empty else str(error).removeprefix(f"{path}: ")
            raise InputError(f"{location.file}, {location.row_label}: {cause}") from error

    def extract(self, image_ids: Iterable[str]) -> None:
        """Extract these photos, in one pass over each row group that holds any of them."""
        with _extraction_lock:
            by_group: dict[tuple[Path, int], dict[int, str]] = defaultdict(dict)
            for id in image_ids:
                if not self._extracted_path(id).exists():
                    file, position, _, _ = self._locations[id]
                    by_group[file, position.group][position.row] = id
            for (file, group), ids_by_row in sorted(by_group.items()):
                self._extract_group(file, group, ids_by_row)

    def _extract_group(self, file: Path, group: int, ids_by_row: Mapping[int, str]) -> None:
        with _open(file) as parquet:
            headings = parquet.schema_arrow.names
            column = next(name for name in headings if name.strip().casefold() == "image")
            rows = islice(_read_group(parquet, group, [column]), max(ids_by_row) + 1)
            for index, values in enumerate(rows):
                if index in ids_by_row:
                    self._write(ids_by_row[index], image_bytes(values[column]) or b"")

    def _write(self, image_id: str, content: bytes) -> None:
        location, path = self._locations[image_id], self._extracted_path(image_id)
        if hashlib.sha256(content).digest() != location.digest:
            raise InputError(
                f"{location.file} has changed since it was opened. Run the command again."
            )
        try:
            path.write_bytes(content)
        except OSError as error:
            path.unlink(missing_ok=True)
            raise InputError(
                f"{path.parent}: cannot hold the photos to play ({error.strerror}). Set TMPDIR to "
                "a folder with room, or give a lower --limit."
            ) from error

    def _extracted_path(self, image_id: str) -> Path:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="isqa-bench-photos-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        return self._folder / self._locations[image_id].digest.hex()
