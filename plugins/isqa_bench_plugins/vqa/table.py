"""A table of images, questions and answers, as spreadsheets and scripts save it."""

import ast
import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from isqa_bench import InputError

from .._shared.tables import (
    DELIMITERS,
    MAX_CHARACTERS,
    TITLE_ROWS,
    Fault,
    csv_reader,
    records,
    text_of,
)

_NEEDED = ("image", "question", "answer")
_ANSWER = re.compile(r"answers?(?:[ _.-]?\d+)?")
_ONE_EACH = "JSON Lines has one on each line"

Cells = list[tuple[str, Any]]  # each under its heading


@dataclass(frozen=True)
class Row:
    line: int
    image: str
    question: str
    answers: tuple[str, ...]
    answer_type: str


def read_table(path: Path) -> list[Row]:
    text = text_of(path)
    is_json = path.suffix.lower() == ".jsonl" or text.lstrip().startswith(("{", "["))
    lines = _json_lines(text) if is_json else _delimited(text, path)
    try:
        return [_row(line, cells) for line, cells in lines]
    except Fault as fault:
        raise InputError("{}, line {}: {}.".format(path, *fault.args)) from None


def _json_lines(text: str) -> Iterator[tuple[int, Cells]]:
    for line, content in enumerate(io.StringIO(text, newline=None), start=1):
        if not content.strip():
            continue
        try:  # numbers stay as they were typed, and objects keep a key that they repeat
            found = json.loads(content, parse_int=str, parse_float=str, object_pairs_hook=tuple)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply")
            raise Fault(line, f"not one whole JSON object ({cause}): {_ONE_EACH}") from None
        if not isinstance(found, tuple):
            raise Fault(line, f"not a JSON object: {_ONE_EACH}")
        yield line, [(_column(key), value) for key, value in found]


def _delimited(text: str, path: Path) -> Iterator[tuple[int, Cells]]:
    delimiter, header_line, header = _header(text, path)
    named = max(place for place, name in enumerate(header) if name) + 1
    # Where a last column may be empty, one cell too many may have pushed the others along.
    widths = (len(cells) for _, cells in records(text, delimiter, header_line))
    optional = sum(map(bool, header)) > len(_NEEDED)
    widest = max(len(header), min(widths, default=0)) if optional else len(text)
    advice = f"Put a cell that holds {delimiter!r} in double quotes"
    for line, cells in records(text, delimiter, header_line):
        if stray := [each for each in cells[named:] if each.strip()]:
            cause = f"{stray[0][:40]!r} stands under no heading"
            raise Fault(line, f"{cause}. {advice}, or head that column answer2")
        if len(cells) > widest:
            raise Fault(line, f"it has more cells than the header. {advice}")
        if [*map(_column, cells[:named])] != header[:named]:  # joined files repeat it
            yield line, list(zip_longest(header, cells, fillvalue=""))


def _header(text: str, path: Path) -> tuple[str, int, list[str]]:
    """The delimiter is the one under which a line near the top has the needed headings."""
    nearest: tuple[int, list[str]] = (0, [*_NEEDED])
    for line, content in enumerate(islice(io.StringIO(text, newline=None), TITLE_ROWS), start=1):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                header = [*map(_column, next(csv_reader(content, delimiter)))]
                lacking = [name for name in _NEEDED if name not in header]
                if not lacking:
                    return delimiter, line, header
                nearest = min(nearest, (line, lacking), key=lambda each: len(each[1]))
    line, lacking = nearest
    fault = f"line {line} has no column {' or '.join(lacking)}" if line else "it has no header"
    raise InputError(f"{path}: {fault}. A table needs the columns image, question and answer.")


def _column(heading: str) -> str:
    name = heading.strip().strip("\N{BYTE ORDER MARK}").casefold()
    return "answer" if _ANSWER.fullmatch(name) else name.replace(" ", "_")


def _row(line: int, cells: Cells) -> Row:
    def texts(column: str, values: Iterable[Any]) -> list[str]:
        present = [each for each in values if each is not None]
        for each in present:
            if not isinstance(each, str):
                raise Fault(line, f"its {column} is not text: write it in double quotes")
            if len(each) > MAX_CHARACTERS:
                raise Fault(line, f"its {column} is over {MAX_CHARACTERS:,} characters")
            if each.encode(errors="replace").decode() != each:
                raise Fault(line, f"its {column} holds half of a Unicode character")
        found = [each.strip() for each in present if each.strip()]
        if not found and column in _NEEDED:
            raise Fault(line, f"it has no {column}")
        return found

    def one(column: str) -> str:
        found = texts(column, (value for name, value in cells if name == column))
        if len(set(found)) > 1:
            raise Fault(line, f"two columns are called {column}, and they differ")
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
