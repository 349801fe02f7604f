"""Extracting strokes, SVG and boxes from a language model's reply, or raising a `ValueError`.

Models give points on a grid from 0 to 100. The parsers return them from 0 to 1.
"""

import json
import re

import numpy as np
from numpy.typing import NDArray

from ..channel.flatten import MAX_BYTES, svg_strokes
from .answers import without_thoughts

GRID = 100

_NUMERIC_LIST = re.compile(r"\[[\[\]\d\s,.eE+-]*\]")
_TRAILING_COMMA = re.compile(r",\s*(?=\])")


def read_strokes(reply: str) -> list[NDArray[np.float64]]:
    """Return the points [N,2] of each polyline in a reply's list, such as [[[0, 0], [50, 50]]]."""
    lines = _last_list(reply)
    if lines and isinstance(lines[0], list) and lines[0] and not isinstance(lines[0][0], list):
        lines = [lines]  # one polyline, without the outer list
    return [_on_grid(line, 2) for line in lines]


def read_boxes(reply: str) -> NDArray[np.float64]:
    """Return the boxes [K,4] in a reply's list, such as [[10, 10, 40, 60]], which may be empty."""
    listed = _last_list(reply)
    if not listed:
        return np.zeros((0, 4))
    boxes = _on_grid(listed if isinstance(listed[0], list) else [listed], 4)
    if not (is_box := (boxes[:, :2] < boxes[:, 2:]).all(1)).any():
        raise ValueError("no box has an area")
    return np.asarray(boxes[is_box])


def read_svg(reply: str) -> str:
    """Return a reply's last SVG document. One with text, a script or a link raises a `kit.Foul`."""
    text = without_thoughts(reply)
    end = text.rfind("</svg>")
    if (start := text.rfind("<svg", 0, max(end, 0))) < 0:
        raise ValueError("there is no SVG document")
    document = text[start : end + len("</svg>")]
    if not re.search(r"\s(?:viewBox|width)\s*=", document.partition(">")[0]):
        document = document.replace("<svg", f'<svg viewBox="0 0 {GRID} {GRID}"', 1)
    svg_strokes(document, (GRID, GRID))
    return document


def _last_list(reply: str) -> list[object]:
    """Return the last of the most deeply nested lists of numbers, since prose may quote a point."""
    text = without_thoughts(reply)[-MAX_BYTES:]
    lists = _NUMERIC_LIST.findall(text) if text.count("[") == text.count("]") else []
    if not lists:
        raise ValueError("there is no list of numbers")
    deepest = max(reversed(lists), key=lambda found: re.split(r"[\d\]]", found)[0].count("["))
    try:
        return list(json.loads(_TRAILING_COMMA.sub("", deepest)))
    except RecursionError as error:
        raise ValueError("the list is nested too deeply") from error


def _on_grid(rows: object, width: int) -> NDArray[np.float64]:
    try:
        values = np.array(rows, float)
    except OverflowError as error:
        raise ValueError("a number is too large") from error
    if values.ndim != 2 or values.shape[1] != width or not np.isfinite(values).all():
        raise ValueError(f"each entry must be {width} numbers")
    return (values / GRID).clip(0, 1)
