"""Text tables, as spreadsheets and scripts save them."""

import csv
import io
import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import ftfy

from isqa_bench import InputError

log = logging.getLogger(__name__)

MAX_BYTES = 200_000_000
MAX_CHARACTERS = 1000
DELIMITERS = ",\t;|"
TITLE_ROWS = 30
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Fault(Exception):
    """Its arguments are a line's number and the cause."""


def text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path}: a table may have at most {MAX_BYTES // 10**6} MB.")
        if content.startswith(_WORKBOOKS):
            raise InputError(f"{path} is a workbook or an archive: save the sheet as CSV UTF-8.")
        text, encoding = ftfy.guess_bytes(content)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read ({error}).") from error
    if not encoding.startswith("utf"):
        log.warning(
            "%s is not Unicode, and is read as %s. If %r is garbled, save it as CSV UTF-8.",
            path,
            encoding.removeprefix("sloppy-"),
            next(re.finditer(r".{0,20}[^\0-~].{0,20}", text))[0],
        )
    return text.removeprefix("\N{BYTE ORDER MARK}")


def records(text: str, delimiter: str, header_line: int) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, each with the line on which it starts."""
    reader, line = csv_reader(text, delimiter, strict=True, after=header_line), header_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        cause = f'a quoted cell does not end where it should ({error}). Inside one, write " as ""'
        if "limit" in str(error):
            cause = f"a cell is over {MAX_CHARACTERS:,} characters, or lacks its closing quote"
        raise Fault(line, cause) from None


def csv_reader(text: str, delimiter: str, strict: bool = False, after: int = 0) -> Any:
    lines = islice(io.StringIO(text, newline=None), after, None)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
