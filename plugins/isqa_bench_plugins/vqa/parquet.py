"""Parquet files, as the Hugging Face hub keeps data sets, read a few rows at a time."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench import InputError

from .._shared.tables import Layout, Row
from .splits import no_split

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_MAGIC = b"PAR1"
_SHARD = re.compile(r"(\w+)-\d+-of-\d+.*")
_SPLIT = re.compile(r"(train|val|valid|validation|dev|test)(?:-\d+)?")
_ROWS_AT_ONCE = 16
_BUFFER = 1 << 20  # bytes. With none, pyarrow reads a row group's whole column.


def parquet_files(data: Path, split: str | None, usual: str = "") -> tuple[list[Path], str | None]:
    """The files that `data` is or holds, of one split, and that split's name. Or else no files."""
    by_split: dict[str | None, list[Path]] = defaultdict(list)
    if data.is_file() and _is_parquet(data):
        by_split[_split_of(data) or split].append(data)  # a renamed copy may be of any
    for file in sorted(data.rglob("*.parquet")) if data.is_dir() else ():
        if file.is_file() and not any(e.startswith(".") for e in file.relative_to(data).parts):
            by_split[_split_of(file)].append(file)
    if not by_split or (len(by_split) == 1 and split is None):
        only = next(iter(by_split), None)
        return by_split.get(only, []), only
    if (chosen := split or usual) not in by_split:
        raise no_split(data, split, by_split)
    return by_split[chosen], chosen


def _is_parquet(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            return file.suffix.lower() == ".parquet" or opened.read(len(_MAGIC)) == _MAGIC
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}).") from error


def _split_of(file: Path) -> str | None:
    """As the hub's files are named: SPLIT-00000-of-00004, SPLIT alone, or in a folder SPLIT."""
    named = _SPLIT.fullmatch(file.stem) or _SPLIT.fullmatch(file.parent.name)
    found = named or _SHARD.fullmatch(file.stem)
    return found[1] if found else None


@contextmanager
def opened(file: Path) -> Iterator["ParquetFile"]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(file, buffer_size=_BUFFER, pre_buffer=False) as parquet:
            yield parquet
    except (pyarrow.ArrowException, OSError) as error:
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
        for group in range(parquet.num_row_groups):
            for place, cells in enumerate(cells_of(parquet, group, columns)):
                number += 1
                own = [(names[key], _as_json(each)) for key, each in cells.items()]
                yield Row(file, f"row {number}", own), group, place


def _as_json(value: object) -> object:
    """As `parse_json` gives it: a number is text, NaN is missing, and an object is a tuple."""
    if isinstance(value, dict):
        return tuple((key, _as_json(each)) for key, each in value.items())
    if isinstance(value, list):
        return [*map(_as_json, value)]
    if value is None or isinstance(value, str | bytes | bool):
        return value
    return str(value) if value == value else None
