"""Read a user's table: CSV, TSV, JSON Lines or a JSON array, as editors and spreadsheets save it.

A table that could be read in two ways is refused, with the line and the cause.
"""

import csv
import io
import json
import logging
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import ftfy
from ftfy.badness import is_bad

from isqa_bench_registry.errors import InputError, refuse_lfs_pointer

log = logging.getLogger(__name__)

MAX_BYTES = 200_000_000  # of a file
MAX_CHARACTERS = 1000  # The longest text that is read from one cell of a table.

_MAX_HEADER_LINE = 30
_DELIMITERS = "\t;,|"  # in order of preference, for a line that has several
_DELIMITER = re.compile(f"[{_DELIMITERS}]")
_COMMENT = re.compile(f"#(?![{_DELIMITERS}])")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|NUM|NULL|DIV/0)!)")


@dataclass(frozen=True)
class Layout:
    """The columns that a table should have.

    `column` maps a heading to its standard name, and a header must have all the `needed` names.
    `aliases` maps other names to the needed one that they may replace. If `unheaded` is given, the
    table may be a plain list with those columns and no header, and may have # comments.
    """

    column: Callable[[str], str]
    needed: tuple[str, ...]
    aliases: Mapping[str, str] = field(default_factory=dict)
    unheaded: tuple[str, ...] = ()

    def lacking(self, header: Sequence[str]) -> list[str]:
        """Return the needed columns that are not among these standard names."""
        present = {self.aliases.get(name, name) for name in header}
        return [name for name in self.needed if name not in present]


@dataclass(frozen=True)
class Row:
    """One row, as pairs of a column's standard name and a value. A JSON object is a tuple of pairs.

    `place` says where the row is, such as "line 3". `is_headed` says if its table has a header.
    """

    path: Path
    place: str
    cells: list[tuple[str, object]]
    is_headed: bool = True

    def fault(self, cause: str) -> InputError:
        """Return an error that names this row and the cause."""
        return _error_at(self.path, self.place, cause)

    def values(self, column: str) -> list[object]:
        """Return the values of every column with this name."""
        return [value for name, value in self.cells if name == column]

    def text(self, column: str) -> str:
        """Return a column's text, or "" if it has none. Columns of one name must agree."""
        texts = {self.as_text(column, value) for value in self.values(column)} - {""}
        if len(texts) > 1:
            raise self.fault(f"two columns are called {column}, and they differ")
        return texts.pop() if texts else ""

    def as_text(self, column: str, value: object) -> str:
        """Check one of a column's values, and return it as stripped text in NFC."""
        if value is None:
            return ""
        text = str(value) if isinstance(value, bool) else value
        if not isinstance(text, str):
            raise self.fault(f"its {column} is not text: write it in double quotes")
        if len(text) > MAX_CHARACTERS:
            raise self.fault(f"its {column} is over {MAX_CHARACTERS:,} characters")
        if text.encode(errors="replace").decode() != text:
            raise self.fault(f"its {column} holds half of a Unicode character")
        if _SPREADSHEET_ERROR.fullmatch(text.strip()):
            raise self.fault(f"its {column} is the spreadsheet's error {text.strip()}")
        return unicodedata.normalize("NFC", text.strip())


def read_table(path: Path, layout: Layout) -> list[Row]:
    """Return the rows of a table that are not empty. The content decides the format."""
    text = _read_text(path)
    lines = io.StringIO(text, newline=None).readlines()
    if text.lstrip().startswith("["):
        entries = enumerate(_parse_json_at(path, text, 1), start=1)
        return [_json_row(path, f"entry {number}", entry, layout) for number, entry in entries]
    if text.lstrip().startswith("{") or path.suffix.lower() in (".json", ".jsonl"):
        return [
            _json_row(path, f"line {number}", _parse_json_at(path, line.rstrip(), number), layout)
            for number, line in enumerate(lines, start=1)
            if line.strip()
        ]
    return list(_delimited_rows(path, lines, layout))


def parse_json(text: str) -> list[object]:
    """Parse JSON, with numbers as they were typed, NaN as None, and objects as tuples of pairs.

    The pairs keep both values of a key that an object repeats.
    """
    value: list[object] = json.loads(
        text, parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=tuple
    )
    return value


def _error_at(path: Path, place: str, cause: str) -> InputError:
    return InputError(f"{path}, {place}: {cause}.")


def _read_text(path: Path) -> str:
    """Decode a file in a guessed encoding, and refuse it if the text comes out garbled."""
    refuse_lfs_pointer(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path}: a table may have at most {MAX_BYTES // 10**6} MB.")
        text, encoding = ftfy.guess_bytes(content)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read ({error}).") from error
    if re.search("[\0-\6]", text):
        raise InputError(
            f"{path} is a workbook, or holds binary data: save the sheet as CSV UTF-8."
        )
    if not encoding.startswith("utf"):
        non_ascii = re.findall(r".{0,20}[^\0-~].{0,20}", text)
        for excerpt in non_ascii:
            if re.search(r"[^\0-~]{3}", excerpt) or is_bad(excerpt):
                raise InputError(
                    f"{path} is not Unicode, and reads {excerpt!r}: save it as CSV UTF-8."
                )
        name = encoding.removeprefix("sloppy-")
        log.warning("%s is not Unicode, and is read as %s: %r.", path, name, non_ascii[0])
    return text.removeprefix("\N{BYTE ORDER MARK}")


def _parse_json_at(path: Path, text: str, line: int) -> list[object]:
    """Parse JSON that starts on this line of a file."""
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        line, cause = line + error.lineno - 1, error.msg
    except RecursionError:
        cause = "it is nested too deeply"
    advice = "Give an array of objects, or one whole object on each line"
    raise _error_at(path, f"line {line}", f"not valid JSON ({cause}). {advice}")


def _json_row(path: Path, place: str, entry: object, layout: Layout) -> Row:
    if isinstance(entry, str) and layout.unheaded:
        return Row(path, place, [(layout.unheaded[0], entry)])
    if not isinstance(entry, tuple):
        raise _error_at(path, place, "not a JSON object")
    return Row(path, place, [(layout.column(key), value) for key, value in entry])


def _delimited_rows(path: Path, lines: list[str], layout: Layout) -> Iterator[Row]:
    """Yield the rows of a CSV or TSV file, which may have title lines above its header."""
    header_line = _find_header_line(path, lines, layout)
    header, records, delimiter = _split_records(path, lines, header_line, layout)
    named = max(index for index, name in enumerate(header) if name) + 1
    # If the last column may be empty, one cell too many may have shifted the others into it.
    may_shift = header_line and sum(map(bool, header)) > len(layout.needed)
    max_cells = max(len(header), min((len(cells) for _, cells in records), default=0))
    advice = f"Put a cell that holds {delimiter!r} in double quotes"
    for line, cells in records:
        pairs: list[tuple[str, object]] = list(zip_longest(header, cells, fillvalue=""))
        row = Row(path, f"line {line}", pairs, is_headed=bool(header_line))
        if stray := next(filter(str.strip, cells[named:]), None):
            cause = f"{stray[:40]!r} stands under no heading"
            raise row.fault(f"{cause}. {advice}, or give its column a heading")
        if may_shift and len(cells) > max_cells:
            raise row.fault(f"it has more cells than the header. {advice}")
        # Files that were concatenated repeat their header.
        if not header_line or list(map(layout.column, cells[:named])) != header[:named]:
            yield row


def _split_records(
    path: Path, lines: Sequence[str], header_line: int, layout: Layout
) -> tuple[list[str], list[tuple[int, list[str]]], str]:
    """Return the columns' standard names, the records below the header, and the delimiter."""
    # Titles and comments become empty lines, so that the other lines keep their numbers.
    kept = [
        "\n" if number < header_line or _is_comment(line, layout) else line
        for number, line in enumerate(lines, start=1)
    ]
    delimiter = _guess_delimiter([kept[header_line - 1]] if header_line else kept)
    records = _parse_csv(path, kept, delimiter)
    header = list(map(layout.column, records.pop(0)[1]) if header_line else layout.unheaded)
    if lacking := layout.lacking(header):
        cause = f"split at {delimiter!r}, it has no {lacking[0]}"
        raise _error_at(path, f"line {header_line}", cause)
    return header, records, delimiter


def _is_comment(line: str, layout: Layout) -> bool:
    return bool(layout.unheaded and (_COMMENT.match(line.lstrip()) or line.startswith("sep=")))


def _is_blank(line: str) -> bool:
    return not line.strip(f"{_DELIMITERS} \n")


def _find_header_line(path: Path, lines: Sequence[str], layout: Layout) -> int:
    """Return the number of the first line that has the needed headings, or 0 for a plain list."""
    closest_line, closest_lacks = 0, list(layout.needed)
    lines_above = 0
    for number, line in enumerate(lines[:_MAX_HEADER_LINE], start=1):
        if _is_blank(line) or _is_comment(line, layout):
            continue
        headings = [layout.column(cell.strip().strip('"')) for cell in _DELIMITER.split(line)]
        lacking = layout.lacking(headings)
        # In a list of one column, a heading further down is one of the entries.
        follows_title = lines_above <= 2 and _is_blank(lines[number - 2])
        if not lacking and (sum(map(bool, headings)) > 1 or not lines_above or follows_title):
            return number
        if len(lacking) < len(closest_lacks):
            closest_line, closest_lacks = number, lacking
        lines_above += 1
    if layout.unheaded:
        return 0
    cause = "it has no header"
    if closest_line:
        cause = f"line {closest_line} has no column {' or '.join(closest_lacks)}"
    raise InputError(f"{path}: {cause}. A table needs the columns {', '.join(layout.needed)}.")


def _guess_delimiter(lines: Sequence[str]) -> str:
    """Return the delimiter of the first line that has one outside its quotes."""
    unquoted = (re.sub(r'"[^"]*"', "", line) for line in lines)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    sample = next(filter(_DELIMITER.search, unquoted), ",")
    return sniffer.sniff(re.sub(f"[^{_DELIMITERS}]", "", sample), _DELIMITERS).delimiter


def _parse_csv(path: Path, lines: Sequence[str], delimiter: str) -> list[tuple[int, list[str]]]:
    """Return each record that is not empty, with the number of the line on which it starts."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    records: list[tuple[int, list[str]]] = []
    advice = 'Put a cell that holds " in double quotes, and write that " as ""'
    line, previous_limit = 1, csv.field_size_limit(sum(map(len, lines)))
    try:
        for cells in reader:
            if _joins_rows(lines[line - 1 : reader.line_num], cells, delimiter):
                cause = f"a quote opens here and closes on line {reader.line_num}, joining rows"
                raise _error_at(path, f"line {line}", f"{cause}. {advice}")
            if any(map(str.strip, cells)):
                records.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a quoted cell does not end where it should ({error})"
        raise _error_at(path, f"line {line}", f"{cause}. {advice}") from None
    finally:
        csv.field_size_limit(previous_limit)  # the whole process shares this limit
    return records


def _joins_rows(lines: Sequence[str], cells: Sequence[str], delimiter: str) -> bool:
    """Return whether a record's first and last lines would be rows if their quotes were text."""
    if len(lines) == 1:
        return False
    if delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
        return True
    return lines[0].count(delimiter) == lines[-1].count(delimiter) >= len(cells) - 1
