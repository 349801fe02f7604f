"""Parse the answers in one cell of a table.

A cell separates its answers with |, or holds a list as JSON, Python or NumPy prints one.
"""

import ast
import re
from contextlib import suppress

from isqa_bench.kit import MAX_CHARACTERS, Row, parse_json

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NUMBER = r"-?\d[\d.]*(?:e[+-]?\d+)?"
# A list, perhaps inside array(...), or else a tuple, set or dictionary that starts with a string.
_LIST = re.compile(
    rf"(?s)(?:array\()?(\[.*\])(?:(?:,\s*dtype=[^)]*)?\))?|([({{]\s*{_QUOTED}.*[)}}])"
)
# One item of such a list, perhaps inside np.int64(...), and the comma or colon after it.
_ITEM = re.compile(
    rf"(?P<typed>np\.\w+\()?(?:(?P<text>{_QUOTED})|(?P<number>{_NUMBER})|(?P<word>True|False|\}})"
    r"|nan|NaN|None|<NA>)(?(typed)\))\s*(?P<separator>[,:]?)"
)


def parse_answers(row: Row, cell: object) -> list[str]:
    """Return a cell's answers. An object holds its answer under `answer`, as in VQA, or `text`."""
    parsed = _parse_text(row, cell.strip()) if isinstance(cell, str) else cell
    answers = []
    for item in _as_list(parsed):
        if isinstance(item, tuple | dict):
            fields = dict(item)
            if not fields.keys() & {"answer", "text"}:
                keys = ", ".join(map(str, fields))
                raise row.fault(f"its answer is not text, but has the keys {keys}")
            item = fields.get("answer", fields.get("text"))
        answers += [row.as_text("answer", value) for value in _as_list(item)]
    return [answer for answer in answers if answer]


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _parse_text(row: Row, cell: str) -> object:
    """Parse a cell that looks like a list, and split any other at its bars."""
    match = _LIST.fullmatch(cell) if len(cell) <= 100 * MAX_CHARACTERS else None
    if not match:
        return cell.split("|")
    with suppress(ValueError, RecursionError):
        return parse_json(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(_ITEM.sub(_python_literal, match[1] or match[2]))
        return list(value) if isinstance(value, tuple | set) else value
    if re.fullmatch(r"\[[^,'\"]*\]", cell) and "..." not in cell:  # such as [illegible]
        return [cell]
    raise row.fault(f"its answer {cell[:40]!r} is not a whole list. Put | between the answers")


def _python_literal(item: re.Match[str]) -> str:
    """Rewrite an item as a Python literal, and add the comma that NumPy leaves out.

    A number is quoted, so that it stays as it was typed.
    """
    number = item["number"] and repr(item["number"].removesuffix("."))
    literal = item["text"] or number or item["word"] or "None"
    is_last = item.end() == len(item.string)
    return literal + (item["separator"] or ("" if is_last else ","))
