"""The rasteriser for SVG documents and polylines, which has no antialiasing and no gradients.

All senders share it, so that the same drawing costs each of them the same pixels.
"""

import io
import math
import re
from collections.abc import Iterable
from copy import copy
from typing import Literal
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import resvg_py
import torch
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from torch import Tensor

from isqa_bench_registry.errors import InputError

from .transcript import LEVELS

Grey = NDArray[np.uint8]  # [H,W], where 255 is the background

_NO_ANTIALIASING = "* { shape-rendering: crispEdges !important }"
_REFUSED_TAGS = {"text", "image", "foreignObject"}  # they depend on fonts, or on other files
_UNIT_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}
_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
_LENGTH = re.compile(rf"\s*({_NUMBER})({'|'.join(_UNIT_PIXELS)})\s*")
_VIEW_BOX = re.compile(rf"\s*(?:{_NUMBER}[\s,]+){{3}}{_NUMBER}\s*")
_MIN_SAMPLES, _MAX_SAMPLES = 31, 255  # across one pixel, when looking for thin lines


def rasterize(
    drawing: str | bytes | Iterable[ArrayLike | Tensor],
    size: tuple[int, int],
    *,
    width: float = 1,
    version: int = 1,
    paper: Literal["white", "black"] = "white",
) -> Tensor:
    """Return the ink [1,H,W] of an SVG document or of strokes, on a canvas of (height, width).

    A stroke is points [N,2], and the point (x, y) is the centre of the pixel in column x and row y.
    Strokes are black and `width` wide. An SVG is scaled to the canvas, whose aspect ratio it must
    have, and on black `paper` its light parts are the ink. Nothing is antialiased, which would
    double the pixels charged.

    A `version` never changes. Version 1 inks the pixels whose centres are covered. Version 2 also
    draws what is thinner than a pixel, one pixel wide, and refuses an SVG that has no size.
    """
    if version not in (1, 2):
        raise InputError(f"rasteriser version {version} needs a newer isqa-bench.")
    if paper not in ("white", "black"):
        raise InputError(f"paper must be white or black, not {paper!r}.")
    if isinstance(drawing, str | bytes):
        render = _render if version == 1 else _render_with_thin_lines
        grey = render(_parse(drawing), size, paper)
    else:
        if not 0 < width < math.inf:
            raise InputError(f"a stroke's width must be above 0, not {width}.")
        document = _polylines_svg(drawing, size, width if version == 1 else max(width, 1))
        grey = _render(_parse(document), size, "white")
    return 1 - torch.tensor(grey)[None] / LEVELS


def _polylines_svg(
    strokes: Iterable[ArrayLike | Tensor], size: tuple[int, int], width: float
) -> str:
    paths = []
    for number, stroke in enumerate(strokes):
        points = torch.as_tensor(stroke, dtype=torch.float64).detach() + 0.5
        if points.numel() and (points.shape[1:] != (2,) or not points.isfinite().all()):
            raise InputError(f"stroke {number} is not finite points [N,2].")
        if points.numel():  # the last step, of no length, makes a dot of a single point
            paths.append("M" + "L".join(f"{x:.3f} {y:.3f}" for x, y in points.tolist()) + "l0 0")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[1]}" height="{size[0]}">'
        f'<path d="{"".join(paths)}" fill="none" stroke="black" stroke-width="{width}" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )


def _parse(document: str | bytes) -> Element:
    try:
        root = ElementTree.fromstring(document)
    except ElementTree.ParseError as error:
        raise InputError(f"not an SVG document ({error}).") from error
    if refused := _REFUSED_TAGS & {element.tag.rpartition("}")[2] for element in root.iter()}:
        raise InputError(f"the SVG holds <{min(refused)}>: convert it to paths, or give a PNG.")
    return root


def _render(root: Element, size: tuple[int, int], paper: str) -> Grey:
    """Sample the document at the centre of each pixel."""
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


def _render_with_thin_lines(root: Element, size: tuple[int, int], paper: str) -> Grey:
    """Render the document, and give a line that passes between two centres to the nearer pixel.

    Font rasterisers call this dropout control. It serves strokes and thin filled shapes alike.
    """
    root, (rows, columns) = _with_view_box(root), size
    grey = _render(root, size, paper)
    units_per_pixel = float(root.attrib["viewBox"].replace(",", " ").split()[2]) / columns
    samples = int(np.clip(2 * units_per_pixel, _MIN_SAMPLES, _MAX_SAMPLES))  # finds half a unit
    wide, tall = (rows, columns * samples), (rows * samples, columns)
    along_rows = _fill_dropouts(_render(_stretch(root, size, wide), wide, paper), grey)
    along_columns = _fill_dropouts(_render(_stretch(root, size, tall), tall, paper).T, grey.T)
    return np.minimum(along_rows, along_columns.T)


def _with_view_box(root: Element) -> Element:
    """Return the document with a viewBox, and with both of its width and height or neither."""
    lengths = [_LENGTH.fullmatch(root.get(side, "")) for side in ("width", "height")]
    sides = [float(length[1]) * _UNIT_PIXELS[length[2]] for length in lengths if length]
    if not _VIEW_BOX.fullmatch(root.get("viewBox", "")):
        if len(sides) < 2:
            raise InputError("the SVG has no size: give it a viewBox, or a width and a height.")
        return _with_attributes(root, viewBox=f"0 0 {sides[0]} {sides[1]}")
    return root if len(sides) == 2 else _with_attributes(root, width="100%", height="100%")


def _stretch(root: Element, size: tuple[int, int], to: tuple[int, int]) -> Element:
    """Return a document that shows this one, stretched from one (height, width) to another."""
    frame = Element(root.tag, width=str(to[1]), height=str(to[0]), preserveAspectRatio="none")
    frame.set("viewBox", f"0 0 {size[1]} {size[0]}")
    frame.append(_with_attributes(root, x="0", y="0", width=str(size[1]), height=str(size[0])))
    return frame


def _with_attributes(element: Element, **attributes: str) -> Element:
    changed = copy(element)
    changed.attrib = {**element.attrib, **attributes}
    return changed


def _fill_dropouts(fine: Grey, grey: Grey) -> Grey:
    """Add to `grey` the lines that its rows miss. `fine` has the same rows, sampled more densely.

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
    filled = grey.copy()
    nearest = (start + end) // (2 * samples)
    np.minimum.at(filled, (row[is_line], nearest[is_line]), level[is_line])
    return filled
