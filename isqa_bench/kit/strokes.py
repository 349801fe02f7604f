"""The one rasteriser, so that the same strokes cost every sender the same pixels."""

import io
from collections.abc import Iterable
from typing import Any
from xml.etree import ElementTree

import numpy as np
import resvg_py
import torch
from PIL import Image
from torch import Tensor

from isqa_bench_registry.errors import InputError

_NO_ANTIALIASING = "* { shape-rendering: crispEdges !important }"
_NOT_STROKES = {"text", "image", "foreignObject"}  # they depend on fonts, or on other files


def rasterize(
    drawing: str | bytes | Iterable[Any],
    size: tuple[int, int],
    *,
    width: float = 1,
    version: int = 1,
) -> Tensor:
    """Ink [1,H,W] of an SVG document or of strokes, on a canvas of size (height, width).

    A stroke is points [N,2], and the point (x, y) is the centre of the pixel in column x and row y.
    Strokes are black and `width` wide. An SVG is scaled to the canvas, whose shape it must have.
    Nothing is antialiased, which would double the pixels charged. A `version` never changes.
    """
    if version != 1:
        raise InputError(f"rasteriser version {version} needs a newer isqa-bench.")
    rows, columns = size
    svg = _checked(drawing) if isinstance(drawing, str | bytes) else _svg(drawing, size, width)
    try:
        png = resvg_py.svg_to_bytes(
            svg,
            width=columns,
            dpi=96,
            background="white",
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
    return 1 - torch.tensor(np.asarray(grey))[None] / 255


def _svg(strokes: Iterable[Any], size: tuple[int, int], width: float) -> str:
    if not 0 < width < float("inf"):
        raise InputError(f"a stroke's width must be above 0, not {width}.")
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


def _checked(svg: str | bytes) -> str:
    try:
        root = ElementTree.fromstring(svg)
    except ElementTree.ParseError as error:
        raise InputError(f"not an SVG document ({error}).") from error
    if found := _NOT_STROKES & {each.tag.rpartition("}")[2] for each in root.iter()}:
        raise InputError(f"the SVG holds <{min(found)}>: convert it to paths, or give a PNG.")
    return ElementTree.tostring(root, encoding="unicode")
