"""Parquet files, as the Hugging Face hub keeps data sets, read a few rows at a time."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from isqa_bench import InputError
from isqa_bench.kit import Layout, NoSplit, Row, parquet_matches, refuse_lfs_pointer, split_of

if TYPE_CHECKING:
    from pyarrow import DataType, Schema
    from pyarrow.parquet import ParquetFile

_MAGIC = b"PAR1"
_SHARD = re.compile(r"(.+?)-(\d+)-of-(\d+).*")
_ROWS_AT_ONCE = 16
_BUFFER = 1 << 20  # bytes. With none, pyarrow reads a row group's whole column.


def parquet_files(data: Path, split: str | None, usual: str = "") -> tuple[list[Path], str | None]:
    """Return the files of one split that `data` is, holds or matches, and that split's name."""
    by_split: dict[str | None, list[Path]] = defaultdict(list)
    if data.is_file() and _is_parquet(data):
        by_split[split_of(data) or split].append(data)  # a renamed copy may be of any
    inside = sorted(data.rglob("*.parquet")) if data.is_dir() else []
    visible = (e for e in inside if not any(p.startswith(".") for p in e.relative_to(data).parts))
    for file in filter(Path.is_file, visible if data.exists() else parquet_matches(data)):
        by_split[split_of(file)].append(file)
    chosen = next(iter(by_split), None)
    if by_split and (split or len(by_split) > 1) and (chosen := split or usual) not in by_split:
        raise NoSplit.among(data, split, by_split)
    if data.is_dir():
        _require_every_shard(by_split[chosen])
    return by_split[chosen], chosen


def _require_every_shard(files: Sequence[Path]) -> None:
    numbers: dict[tuple[Path, int], set[str]] = defaultdict(set)
    for file in files:
        if shard := _SHARD.fullmatch(file.stem):
            numbers[file.with_name(f"{shard[1]}-*.parquet"), int(shard[3])].add(shard[2])
    for (pattern, total), present in numbers.items():
        if len(present) < total:
            raise InputError(
                f"{pattern.parent}: has only {len(present)} of the {total} shards {pattern.name}. "
                f"Fetch the others, or give --data '{pattern}' to play only these."
            )


def _is_parquet(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            return file.suffix.lower() == ".parquet" or opened.read(len(_MAGIC)) == _MAGIC
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}).") from error


@contextmanager
def opened(file: Path) -> Iterator["ParquetFile"]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(file, buffer_size=_BUFFER, pre_buffer=False) as parquet:
            yield parquet
    except (pyarrow.ArrowException, OSError) as error:
        refuse_lfs_pointer(file)
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{file}: not a whole Parquet file ({cause}).") from error


def cells_of(
    parquet: "ParquetFile", group: int, columns: Sequence[str]
) -> Iterator[dict[str, object]]:
    """The rows of one row group."""
    for batch in parquet.iter_batches(_ROWS_AT_ONCE, [group], columns, use_threads=False):
        yield from batch.to_pylist()


def parquet_rows(
    file: Path, layout: Layout, wanted: Callable[[str], bool]
) -> Iterator[tuple[Row, int, int]]:
    """Each row, in the columns of `wanted` standard names, with its row group and place in that."""
    with opened(file) as parquet:
        names = {each: layout.column(each) for each in parquet.schema_arrow.names}
        if lacking := layout.lacking([*names.values()]):
            has = ", ".join(names) or "none"
            raise InputError(
                f"{file}: has no column {' or '.join(lacking)}. It has {has}: rename the one meant."
            )
        columns, number = [each for each in names if wanted(names[each])], 0
        schema, features = parquet.schema_arrow, _features(parquet.schema_arrow)
        types = dict(zip(schema.names, schema.types, strict=True))
        for group in range(parquet.num_row_groups):
            for place, cells in enumerate(cells_of(parquet, group, columns)):
                number += 1
                own = [
                    (names[key], _as_json(each, types[key], features.get(key)))
                    for key, each in cells.items()
                ]
                yield Row(file, f"row {number}", own), group, place


def _as_json(value: object, kind: "DataType", feature: object) -> object:
    """Convert a cell as `parse_json` would: a number to text, NaN to None, an object to a tuple.

    `feature` is how the `datasets` library describes the cell. It holds a ClassLabel's names.
    """
    described = feature[0] if isinstance(feature, list) and feature else feature
    described = described if isinstance(described, dict) else {}
    described = described.get("feature", described)
    if isinstance(value, dict):
        return tuple(
            (key, _as_json(each, kind.field(key).type, described.get(key)))
            for key, each in value.items()
        )
    if isinstance(value, list):
        return [_as_json(each, getattr(kind, "value_type", kind), described) for each in value]
    if value is None or isinstance(value, str | bytes | bool):
        return value
    if isinstance(value, int) and described.get("_type") == "ClassLabel":
        return dict(enumerate(described.get("names", ()))).get(value)  # -1 stands for no label
    if isinstance(value, float) and getattr(kind, "bit_width", None) in (16, 32):
        value = np.dtype(f"float{kind.bit_width}").type(value)  # which prints its own digits alone
    return str(value) if value == value else None


def _features(schema: "Schema") -> dict[str, object]:
    with suppress(KeyError, TypeError, ValueError):
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    return {}
