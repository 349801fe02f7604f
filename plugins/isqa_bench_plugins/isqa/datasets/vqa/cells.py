"""The answers in one cell: with | between them, or a list as JSON, Python or NumPy writes it."""

import ast
import re
from contextlib import suppress

from isqa_bench.kit import MAX_CHARACTERS, Row, parse_json

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NUMBER = r"-?\d[\d.]*(?:e[+-]?\d+)?"
_LIST = re.compile(
    rf"(?s)(?:array\()?(\[.*\])(?:(?:,\s*dtype=[^)]*)?\))?|([({{]\s*{_QUOTED}.*[)}}])"
)
_VALUE = re.compile(
    rf"(?P<typed>np\.\w+\()?(?:(?P<text>{_QUOTED})|(?P<number>{_NUMBER})|(?P<word>True|False|\}})"
    r"|nan|NaN|None|<NA>)(?(typed)\))\s*(?P<mark>[,:]?)"
)


def answers_in(row: Row, cell: object) -> list[str]:
    """Return a cell's answers. An object has them under `answer`, as VQA's do, or `text`."""
    found = _parsed(row, cell.strip()) if isinstance(cell, str) else cell
    answers = []
    for each in found if isinstance(found, list) else [found]:
        if isinstance(each, tuple | dict):
            fields = dict(each)
            if not fields.keys() & {"answer", "text"}:
                raise row.fault(
                    f"its answer is not text, but has the keys {', '.join(map(str, fields))}"
                )
            each = fields.get("answer", fields.get("text"))
        answers += [
            row.as_text("answer", one) for one in (each if isinstance(each, list) else [each])
        ]
    return [each for each in answers if each]


def _parsed(row: Row, cell: str) -> object:
    listed = _LIST.fullmatch(cell) if len(cell) <= 100 * MAX_CHARACTERS else None
    if not listed:
        return cell.split("|")
    with suppress(ValueError, RecursionError):
        return parse_json(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        found = ast.literal_eval(_VALUE.sub(_literal, listed[1] or listed[2]))
        return [*found] if isinstance(found, tuple | set) else found
    if re.fullmatch(r"\[[^,'\"]*\]", cell) and "..." not in cell:  # such as [illegible]
        return [cell]
    raise row.fault(f"its answer {cell[:40]!r} is not a whole list. Put | between the answers")


def _literal(value: re.Match[str]) -> str:
    """As Python reads it, with the comma that NumPy leaves out. A number stays as it was typed."""
    number = value["number"] and repr(value["number"].removesuffix("."))
    literal = value["text"] or number or value["word"] or "None"
    is_last = value.end() == len(value.string)
    return literal + (value["mark"] or "," * (not is_last))
