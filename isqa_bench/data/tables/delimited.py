"""CSV and TSV, with or without title rows."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from isqa_bench_registry.errors import InputError

from .rows import Layout, Row, fault_at

_TITLE_ROWS = 30
_DELIMITERS = "\t;,|"  # where a line has several, the earlier is the likelier
_DELIMITER = re.compile(f"[{_DELIMITERS}]")
_COMMENT = re.compile(f"#(?![{_DELIMITERS}])")


def delimited_rows(path: Path, lines: list[str], layout: Layout) -> Iterator[Row]:
    start = _header_line(path, lines, layout)
    kept = [
        "\n" if number < start or _is_remark(line, layout) else line
        for number, line in enumerate(lines, start=1)
    ]
    delimiter = _delimiter(kept[start - 1 : start] if start else kept)
    records = _parse(path, kept, delimiter)
    header = [*map(layout.column, records.pop(0)[1])] if start else [*layout.unheaded]
    if lacking := layout.lacking(header):
        raise fault_at(path, f"line {start}", f"parted at {delimiter!r}, it has no {lacking[0]}")
    named = max(place for place, name in enumerate(header) if name) + 1
    # Where a last column may be empty, one cell too many may have pushed the others along.
    may_shift = start and sum(map(bool, header)) > len(layout.needed)
    widest = max(len(header), min((len(cells) for _, cells in records), default=0))
    advice = f"Put a cell that holds {delimiter!r} in double quotes"
    for line, cells in records:
        row = Row(path, f"line {line}", [*zip_longest(header, cells, fillvalue="")], bool(start))
        if stray := [each for each in cells[named:] if each.strip()]:
            cause = f"{stray[0][:40]!r} stands under no heading"
            raise row.fault(f"{cause}. {advice}, or give its column a heading")
        if may_shift and len(cells) > widest:
            raise row.fault(f"it has more cells than the header. {advice}")
        # Files that were joined repeat their header.
        if not start or [*map(layout.column, cells[:named])] != header[:named]:
            yield row


def _is_remark(line: str, layout: Layout) -> bool:
    return bool(layout.unheaded and (_COMMENT.match(line.lstrip()) or line.startswith("sep=")))


def _header_line(path: Path, lines: Sequence[str], layout: Layout) -> int:
    """The first line near the top that has the needed headings, or 0 for a plain list."""
    nearest: tuple[int, list[str]] = (0, [*layout.needed])
    above = 0
    for number, line in enumerate(lines[:_TITLE_ROWS], start=1):
        if not line.strip(f"{_DELIMITERS} \n") or _is_remark(line, layout):
            continue
        headings = [layout.column(each.strip().strip('"')) for each in _DELIMITER.split(line)]
        lacking = layout.lacking(headings)
        # In a list of one column, a heading further down is one of its entries.
        is_under_title = above <= 2 and not lines[number - 2].strip(f"{_DELIMITERS} \n")
        if not lacking and (sum(map(bool, headings)) > 1 or not above or is_under_title):
            return number
        nearest = min(nearest, (number, lacking), key=lambda each: len(each[1]))
        above += 1
    if layout.unheaded:
        return 0
    number, lacking = nearest
    fault = f"line {number} has no column {' or '.join(lacking)}" if number else "it has no header"
    raise InputError(f"{path}: {fault}. A table needs the columns {', '.join(layout.needed)}.")


def _delimiter(lines: Sequence[str]) -> str:
    """That of the first line that has one outside its quotes."""
    unquoted = (re.sub(r'"[^"]*"', "", line) for line in lines)
    sniffer = csv.Sniffer()
    sniffer.preferred = [*_DELIMITERS]
    sample = next(filter(_DELIMITER.search, unquoted), ",")
    return sniffer.sniff(re.sub(f"[^{_DELIMITERS}]", "", sample), _DELIMITERS).delimiter


def _parse(path: Path, lines: Sequence[str], delimiter: str) -> list[tuple[int, list[str]]]:
    """Each record that is not empty, with the line on which it starts."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    records: list[tuple[int, list[str]]] = []
    advice = 'Put a cell that holds " in double quotes, and write that " as ""'
    line, limit = 1, csv.field_size_limit(sum(map(len, lines)))
    try:
        for cells in reader:
            if _joins_rows(lines[line - 1 : reader.line_num], cells, delimiter):
                cause = f"a quote opens here and closes on line {reader.line_num}, joining rows"
                raise fault_at(path, f"line {line}", f"{cause}. {advice}")
            if any(map(str.strip, cells)):
                records.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a quoted cell does not end where it should ({error})"
        raise fault_at(path, f"line {line}", f"{cause}. {advice}") from None
    finally:
        csv.field_size_limit(limit)  # which the whole process shares
    return records


def _joins_rows(lines: Sequence[str], cells: Sequence[str], delimiter: str) -> bool:
    """Whether a record's first and last lines would each be a row, were their quotes plain text."""
    if len(lines) == 1:
        return False
    if delimiter == "\t" and any("\t" in each and "\n" in each for each in cells):
        return True
    return lines[0].count(delimiter) == lines[-1].count(delimiter) >= len(cells) - 1
