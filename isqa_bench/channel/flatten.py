"""Flattening an SVG document to strokes, after checking that it holds nothing but shapes."""

import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from xml.parsers import expat

import numpy as np
import svgelements
from numpy.typing import NDArray

from .fouls import Foul

MAX_BYTES, MAX_DEPTH, MAX_SEGMENTS = 2**18, 32, 10_000

_REFUSED_TAGS = {
    **dict.fromkeys(("text", "tspan", "textPath", "foreignObject"), "text"),
    **dict.fromkeys(("script", "set", "animate"), "a script"),
    **dict.fromkeys(("a", "image", "use"), "a link"),
}
_OUTSIDE_LINK = re.compile(r"""@import|url\(\s*+['"]?+\s*+(?!#)""", re.IGNORECASE)


def svg_strokes(document: str | bytes, size: tuple[int, int]) -> NDArray[np.float32]:
    """Return the outlines in an SVG document as points [S,P,2] from 0 to 1, in its order.

    The document is stretched over the canvas. One that states no size is in the pixels of a canvas
    of (height, width). All strokes take the degree of the highest, so P = 2 if all are straight.
    Points outside the canvas are moved to its edge. Text, a script or a link raises a `Foul`.
    """
    if not isinstance(document, str | bytes):
        raise Foul(f"gave an SVG as {type(document).__name__}, not as str or bytes")
    _check_markup(document)
    stream = io.StringIO(document) if isinstance(document, str) else io.BytesIO(document)
    try:
        strokes = list(islice(_segments(stream, size), MAX_SEGMENTS + 1))
    except Exception as error:  # the parser has no exception of its own
        raise Foul(f"sent an SVG whose shapes cannot be read ({type(error).__name__})") from error
    if len(strokes) > MAX_SEGMENTS:
        raise Foul(f"sent an SVG of more than {MAX_SEGMENTS:,} segments")
    count = max(map(len, strokes), default=2)
    points = np.array([with_points(stroke, count) for stroke in strokes]).reshape(-1, count, 2)
    if not np.isfinite(points).all():
        raise Foul("sent an SVG with a NaN or infinite coordinate")
    return points.clip(0, 1).astype(np.float32)


def with_points(curve: NDArray[np.floating], count: int) -> NDArray[np.floating]:
    """Return the same Bézier curves [...,P,2] with `count` control points, by degree elevation."""
    while (known := curve.shape[-2]) < count:
        share = (np.arange(1, known) / known)[:, None]
        inner = share * curve[..., :-1, :] + (1 - share) * curve[..., 1:, :]
        curve = np.concatenate([curve[..., :1, :], inner, curve[..., -1:, :]], -2)
    return curve


def _check_markup(document: str | bytes) -> None:
    """Read the document as a stream, and refuse it before anything in it can expand."""
    if len(document) > MAX_BYTES:
        raise Foul(f"sent an SVG of {len(document):,} bytes, and the limit is {MAX_BYTES:,}")
    open_tags: list[str] = []

    def start(tag: str, attributes: Mapping[str, str]) -> None:
        open_tags.append(tag.rpartition(":")[2])
        if open_tags[0] != "svg":
            raise Foul(f"sent a document of <{open_tags[0]}>, not of <svg>")
        if len(open_tags) > MAX_DEPTH:
            raise Foul(f"sent an SVG nested more than {MAX_DEPTH} deep")
        if refused := _refused_content(open_tags[-1], attributes):
            raise Foul(f"sent an SVG with {refused}, in <{open_tags[-1]}>")

    def characters(text: str) -> None:
        if open_tags[-1] == "style" and _OUTSIDE_LINK.search(text):
            raise Foul("sent an SVG with a link, in <style>")

    def refuse_declaration(*_: object) -> None:
        raise Foul("sent an SVG that declares an entity or links to a style sheet")

    parser = expat.ParserCreate()
    parser.buffer_size, parser.buffer_text = MAX_BYTES, True
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: open_tags.pop()
    parser.CharacterDataHandler = characters
    parser.EntityDeclHandler = parser.ProcessingInstructionHandler = refuse_declaration
    try:
        parser.Parse(document, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise Foul(f"sent an SVG that is not valid XML ({error})") from error


def _refused_content(tag: str, attributes: Mapping[str, str]) -> str | None:
    for name, value in attributes.items():
        if name.lower().startswith("on"):
            return "a script"
        if name.rpartition(":")[2] in ("href", "src") or _OUTSIDE_LINK.search(value):
            return "a link"
    return _REFUSED_TAGS.get(tag)


def _segments(
    stream: io.StringIO | io.BytesIO, size: tuple[int, int]
) -> Iterator[NDArray[np.float64]]:
    """Yield the control points [P,2] of each segment, as shares of the document's size."""
    svg = svgelements.SVG.parse(stream, width=size[1], height=size[0], on_error="raise")
    scale = np.array([svg.width, svg.height], float)
    for shape in svg.elements():
        if not isinstance(shape, svgelements.Shape) or _is_background(shape, scale):
            continue
        for segment in abs(svgelements.Path(shape)):  # with its transforms applied
            is_drawn = not isinstance(segment, svgelements.Move) and segment.start is not None
            if isinstance(segment, svgelements.Arc):
                for curve in segment.as_cubic_curves(1 + int(abs(segment.sweep) / 1.6)):
                    yield np.array([tuple(point) for point in curve]) / scale
            elif is_drawn and not _closes_nothing(segment):
                yield np.array([tuple(point) for point in segment]) / scale


def _closes_nothing(segment: svgelements.PathSegment) -> bool:
    return isinstance(segment, svgelements.Close) and segment.length() < 1e-6


def _is_background(shape: svgelements.Shape, scale: NDArray[np.float64]) -> bool:
    """Return whether a shape is invisible on white, or is a filled rectangle behind everything."""
    if shape.stroke is not None and shape.stroke.value is not None:
        return False
    if shape.fill is None or shape.fill.value is None or shape.fill == "white":
        return True
    box = shape.bbox() if isinstance(shape, svgelements.Rect) else None
    return box is not None and bool((np.subtract(box[2:], box[:2]) >= scale - 1).all())
