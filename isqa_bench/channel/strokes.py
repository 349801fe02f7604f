"""The one rasteriser, so that the same strokes cost every sender the same pixels."""

from collections.abc import Iterable
from typing import Any, Literal

import torch
from torch import Tensor

from isqa_bench_registry.errors import InputError

from . import svg


def rasterize(
    drawing: str | bytes | Iterable[Any],
    size: tuple[int, int],
    *,
    width: float = 1,
    version: int = 1,
    paper: Literal["white", "black"] = "white",
) -> Tensor:
    """Ink [1,H,W] of an SVG document or of strokes, on a canvas of size (height, width).

    A stroke is points [N,2], and the point (x, y) is the centre of the pixel in column x and row y.
    Strokes are black and `width` wide. An SVG is scaled to the canvas, whose shape it must have,
    and on black `paper` what is light in it is the ink. Nothing is antialiased, which would double
    the pixels charged.

    A `version` never changes. 1 inks the pixels whose centres are covered. 2 also draws what is
    thinner than a pixel, one pixel wide, and refuses an SVG that has no size.
    """
    if version not in (1, 2):
        raise InputError(f"rasteriser version {version} needs a newer isqa-bench.")
    if paper not in ("white", "black"):
        raise InputError(f"paper must be white or black, not {paper!r}.")
    if isinstance(drawing, str | bytes):
        draw = svg.draw if version == 1 else svg.draw_unbroken
        grey = draw(svg.parse(drawing), size, paper)
    else:
        if not 0 < width < float("inf"):
            raise InputError(f"a stroke's width must be above 0, not {width}.")
        document = _svg(drawing, size, width if version == 1 else max(width, 1))
        grey = svg.draw(svg.parse(document), size, "white")
    return 1 - torch.tensor(grey)[None] / 255


def _svg(strokes: Iterable[Any], size: tuple[int, int], width: float) -> str:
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
