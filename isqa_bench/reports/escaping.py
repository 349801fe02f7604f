"""Escape untrusted text, so that it stays plain text in Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from .numbers import number

CsvRow = dict[str, object]

# Brackets alone are harmless, and intervals have them: what would make them a link is escaped.
_MARKDOWN = re.compile(r"[\\`*_<>|&~$#@]|(?<=\])[(:\[]|(?<=www)\.|:(?=\S)", re.IGNORECASE)
_MARKDOWN_START = re.compile(r"^(\d*)([-+=.)])")
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
}
_LIGATURE = re.compile(r"([-',])(?=\1)")
_FORMULA_STARTS = ("=", "+", "-", "@")


def one_line(text: str) -> str:
    """Replace each run of line breaks, control characters and direction marks with a space."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def markdown_text(text: str, in_cell: bool = False) -> str:
    """Escape Markdown. Outside a table cell, also escape a start that would begin a list."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", one_line(text))
    return escaped if in_cell else _MARKDOWN_START.sub(r"\1\\\2", escaped)


def latex_text(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", "".join(_LATEX.get(char, char) for char in one_line(text)))


def to_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """Return rows as CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""

    def cell(value: object) -> object:
        if isinstance(value, str):
            value = one_line(value)
            return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
        return number(value, 6).rstrip("0").rstrip(".") if isinstance(value, float) else value

    columns = list(dict.fromkeys(name for row in rows for name in row))
    content = io.StringIO()
    lines: list[Sequence[object]] = [
        columns,
        *([row.get(name) for name in columns] for row in rows),
    ]
    csv.writer(content, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return content.getvalue()
