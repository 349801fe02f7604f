"""A table of images, questions and answers, as spreadsheets and scripts save it."""

import ast
import csv
import io
import json
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import ftfy

from isqa_bench import InputError

log = logging.getLogger(__name__)

MAX_BYTES = 200_000_000
MAX_CHARACTERS = 1000
_NEEDED = ("image", "question", "answer")
_ANSWER = re.compile(r"answers?(?:[ _.-]?\d+)?")
_DELIMITERS = ",\t;|"
_TITLE_ROWS = 30
_ONE_EACH = "JSON Lines has one on each line"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Cells = list[tuple[str, Any]]  # each under its heading


@dataclass(frozen=True)
class Row:
    line: int
    image: str
    question: str
    answers: tuple[str, ...]
    answer_type: str


class _Fault(Exception):
    """Its arguments are a line's number and the cause."""


def read_table(path: Path) -> list[Row]:
    text = _text_of(path)
    is_json = path.suffix.lower() == ".jsonl" or text.lstrip().startswith(("{", "["))
    lines = _json_lines(text) if is_json else _delimited(text, path)
    try:
        return [_row(line, cells) for line, cells in lines]
    except _Fault as fault:
        raise InputError("{}, line {}: {}.".format(path, *fault.args)) from None


def _text_of(path: Path) -> str:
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


def _json_lines(text: str) -> Iterator[tuple[int, Cells]]:
    for line, content in enumerate(io.StringIO(text, newline=None), start=1):
        if not content.strip():
            continue
        try:  # numbers stay as they were typed, and objects keep a key that they repeat
            found = json.loads(content, parse_int=str, parse_float=str, object_pairs_hook=tuple)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply")
            raise _Fault(line, f"not one whole JSON object ({cause}): {_ONE_EACH}") from None
        if not isinstance(found, tuple):
            raise _Fault(line, f"not a JSON object: {_ONE_EACH}")
        yield line, [(_column(key), value) for key, value in found]


def _delimited(text: str, path: Path) -> Iterator[tuple[int, Cells]]:
    delimiter, header_line, header = _header(text, path)
    named = max(place for place, name in enumerate(header) if name) + 1
    # Where a last column may be empty, one cell too many may have pushed the others along.
    widths = (len(cells) for _, cells in _records(text, delimiter, header_line))
    optional = sum(map(bool, header)) > len(_NEEDED)
    widest = max(len(header), min(widths, default=0)) if optional else len(text)
    advice = f"Put a cell that holds {delimiter!r} in double quotes"
    for line, cells in _records(text, delimiter, header_line):
        if stray := [each for each in cells[named:] if each.strip()]:
            cause = f"{stray[0][:40]!r} stands under no heading"
            raise _Fault(line, f"{cause}. {advice}, or head that column answer2")
        if len(cells) > widest:
            raise _Fault(line, f"it has more cells than the header. {advice}")
        if [*map(_column, cells[:named])] != header[:named]:  # joined files repeat it
            yield line, list(zip_longest(header, cells, fillvalue=""))


def _records(text: str, delimiter: str, header_line: int) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, each with the line on which it starts."""
    reader, line = _reader(text, delimiter, strict=True, after=header_line), header_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        cause = f'a quoted cell does not end where it should ({error}). Inside one, write " as ""'
        if "limit" in str(error):
            cause = f"a cell is over {MAX_CHARACTERS:,} characters, or lacks its closing quote"
        raise _Fault(line, cause) from None


def _header(text: str, path: Path) -> tuple[str, int, list[str]]:
    """The delimiter is the one under which a line near the top has the needed headings."""
    nearest: tuple[int, list[str]] = (0, [*_NEEDED])
    for line, content in enumerate(islice(io.StringIO(text, newline=None), _TITLE_ROWS), start=1):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                header = [*map(_column, next(_reader(content, delimiter)))]
                lacking = [name for name in _NEEDED if name not in header]
                if not lacking:
                    return delimiter, line, header
                nearest = min(nearest, (line, lacking), key=lambda each: len(each[1]))
    line, lacking = nearest
    fault = f"line {line} has no column {' or '.join(lacking)}" if line else "it has no header"
    raise InputError(f"{path}: {fault}. A table needs the columns image, question and answer.")


def _reader(text: str, delimiter: str, strict: bool = False, after: int = 0) -> Any:
    lines = islice(io.StringIO(text, newline=None), after, None)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _column(heading: str) -> str:
    name = heading.strip().strip("\N{BYTE ORDER MARK}").casefold()
    return "answer" if _ANSWER.fullmatch(name) else name.replace(" ", "_")


def _row(line: int, cells: Cells) -> Row:
    def texts(column: str, values: Iterable[Any]) -> list[str]:
        present = [each for each in values if each is not None]
        for each in present:
            if not isinstance(each, str):
                raise _Fault(line, f"its {column} is not text: write it in double quotes")
            if len(each) > MAX_CHARACTERS:
                raise _Fault(line, f"its {column} is over {MAX_CHARACTERS:,} characters")
            if each.encode(errors="replace").decode() != each:
                raise _Fault(line, f"its {column} holds half of a Unicode character")
        found = [each.strip() for each in present if each.strip()]
        if not found and column in _NEEDED:
            raise _Fault(line, f"it has no {column}")
        return found

    def one(column: str) -> str:
        found = texts(column, (value for name, value in cells if name == column))
        if len(set(found)) > 1:
            raise _Fault(line, f"two columns are called {column}, and they differ")
        return found[0] if found else ""

    answers = (each for name, value in cells if name == "answer" for each in _several(value))
    return Row(
        line,
        one("image"),
        _tidy(one("question")),
        tuple(map(_tidy, texts("answer", answers))),
        one("answer_type"),
    )


def _several(cell: Any) -> list[Any]:
    """A list, a list as pandas writes it in a cell, or answers with | between them."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else [cell]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        listed = ast.literal_eval(cell.strip()) if cell.lstrip().startswith("[") else None
        if isinstance(listed, list):
            return [str(each) if type(each) in (int, float) else each for each in listed]
    return cell.split("|")


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
