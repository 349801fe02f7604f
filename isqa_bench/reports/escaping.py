"""Users' text, kept as text in Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from .numbers import number

# Brackets alone are harmless, and intervals have them: what would make them a link is escaped.
_MARKDOWN = re.compile(r"[\\`*_<>|&~$#@]|(?<=\])[(:\[]|(?<=www)\.|:(?=\S)", re.IGNORECASE)
_MARKDOWN_START = re.compile(r"^(\d*)([-+=.)])")
_LATEX = {
    **{each: f"\\{each}" for each in "&%$#_{}"},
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
    """With a space for each run of line breaks, controls and marks of writing direction."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def markdown_text(text: str, in_cell: bool = False) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", one_line(text))
    return escaped if in_cell else _MARKDOWN_START.sub(r"\1\\\2", escaped)


def latex_text(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", "".join(_LATEX.get(each, each) for each in one_line(text)))


def to_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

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
