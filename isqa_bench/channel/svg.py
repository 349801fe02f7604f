"""Drawing an SVG document in grey levels, with no antialiasing. The paper comes out white."""

import io
import re
from copy import copy
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import resvg_py
from numpy.typing import NDArray
from PIL import Image

from isqa_bench_registry.errors import InputError

Grey = NDArray[np.uint8]

_NO_ANTIALIASING = "* { shape-rendering: crispEdges !important }"
_NOT_STROKES = {"text", "image", "foreignObject"}  # they depend on fonts, or on other files
_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}
_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
_LENGTH = re.compile(rf"\s*({_NUMBER})({'|'.join(_PIXELS)})\s*")
_VIEW_BOX = re.compile(rf"\s*(?:{_NUMBER}[\s,]+){{3}}{_NUMBER}\s*")
_FEWEST, _MOST = 31, 255  # samples across a pixel, when looking for thin lines


def parse(document: str | bytes) -> Element:
    try:
        root = ElementTree.fromstring(document)
    except ElementTree.ParseError as error:
        raise InputError(f"not an SVG document ({error}).") from error
    if found := _NOT_STROKES & {each.tag.rpartition("}")[2] for each in root.iter()}:
        raise InputError(f"the SVG holds <{min(found)}>: convert it to paths, or give a PNG.")
    return root


def draw(root: Element, size: tuple[int, int], paper: str) -> Grey:
    """Each pixel as the document is at its centre."""
    rows, columns = size
    try:
        png = resvg_py.svg_to_bytes(
            ElementTree.tostring(root, encoding="unicode"),
            width=columns,
            dpi=96,
            background=paper,
            skip_system_fonts=True,
            style_sheet=_NO_ANTIALIASING,
            shape_rendering="crisp_edges",
        )
    except ValueError as error:
        raise InputError(f"the SVG cannot be drawn ({error}).") from error
    grey = Image.open(io.BytesIO(png)).convert("L")
    if grey.size != (columns, rows):
        raise InputError(
            f"the SVG scales to {grey.width} x {grey.height} pixels, not {columns} x {rows}."
        )
    return np.asarray(grey) if paper == "white" else 255 - np.asarray(grey)


def draw_unbroken(root: Element, size: tuple[int, int], paper: str) -> Grey:
    """As `draw`, and a line that slips between two centres inks the nearer one.

    Font rasterisers call this dropout control. It serves strokes and thin filled shapes alike.
    """
    root, (rows, columns) = _sized(root), size
    grey = draw(root, size, paper)
    units = float(root.attrib["viewBox"].replace(",", " ").split()[2]) / columns
    samples = int(np.clip(2 * units, _FEWEST, _MOST))  # enough for half of the document's unit
    wide, tall = (rows, columns * samples), (rows * samples, columns)
    along_rows = _dropouts(draw(_stretched(root, size, wide), wide, paper), grey)
    along_columns = _dropouts(draw(_stretched(root, size, tall), tall, paper).T, grey.T)
    return np.minimum(along_rows, along_columns.T)


def _sized(root: Element) -> Element:
    """With a viewBox, and with both of its width and height or neither."""
    lengths = [_LENGTH.fullmatch(root.get(side, "")) for side in ("width", "height")]
    sides = [float(each[1]) * _PIXELS[each[2]] for each in lengths if each]
    if not _VIEW_BOX.fullmatch(root.get("viewBox", "")):
        if len(sides) < 2:
            raise InputError("the SVG has no size: give it a viewBox, or a width and a height.")
        return _with(root, viewBox=f"0 0 {sides[0]} {sides[1]}")
    return root if len(sides) == 2 else _with(root, width="100%", height="100%")


def _stretched(root: Element, size: tuple[int, int], to: tuple[int, int]) -> Element:
    frame = Element(root.tag, width=str(to[1]), height=str(to[0]), preserveAspectRatio="none")
    frame.set("viewBox", f"0 0 {size[1]} {size[0]}")
    frame.append(_with(root, x="0", y="0", width=str(size[1]), height=str(size[0])))
    return frame


def _with(element: Element, **attributes: str) -> Element:
    changed = copy(element)
    changed.attrib = {**element.attrib, **attributes}
    return changed


def _dropouts(fine: Grey, grey: Grey) -> Grey:
    """`grey` with the lines that its rows miss. `fine` has those rows at many samples a pixel.

    A line is a run of one level, under a pixel long, that is darker than both of its sides.
    """
    samples = fine.shape[1] // grey.shape[1]
    padded = np.pad(fine, ((0, 0), (1, 1)), constant_values=255)
    rows, edges = np.nonzero(padded[:, 1:] != padded[:, :-1])
    within = rows[1:] == rows[:-1]
    row, start, end = rows[1:][within], edges[:-1][within], edges[1:][within]
    level = fine[row, start]
    is_line = (
        (end - start < samples) & (level < padded[row, start]) & (level < padded[row, end + 1])
    )
    mended = grey.copy()
    nearest = (start + end) // (2 * samples)
    np.minimum.at(mended, (row[is_line], nearest[is_line]), level[is_line])
    return mended
