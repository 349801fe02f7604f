"""Write names beside the points of a plot, and split a plot into panels that fit a phone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..reports.document import Figure
from ..reports.numbers import number
from ..reports.plots import Panel, plot

_NAMESPACE = "http://www.w3.org/2000/svg"
_FONT, _LETTER_WIDTH, _LONGEST_LABEL = 8, 4.3, 44
_GAPS = (2, 10, 20, 32)  # between a point and its label; all but the first get a line
_DIRECTIONS = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1))
_MARGIN, _AXIS_HEIGHT = 14, 44  # right of a panel's grid, and below it


@dataclass(frozen=True)
class Chart(Figure):
    """A figure that the site shows as separate `panels`, above one `legend`.

    The legend has each series' name, colour and line style.
    """

    panels: Sequence[str]
    legend: Sequence[tuple[str, str, str]]


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "_Box") -> bool:
        return (
            self.left < other.right
            and other.left < self.right
            and self.top < other.bottom
            and other.top < self.bottom
        )

    def holds(self, other: "_Box") -> bool:
        return (
            self.left <= other.left
            and other.right <= self.right
            and self.top <= other.top
            and other.bottom <= self.bottom
        )


def chart(
    file: str,
    caption: str,
    panels: Sequence[Panel],
    colours: Mapping[str, str],
    labels: Mapping[str, str],
) -> Chart:
    """Plot the panels, and label their points.

    `labels` maps a point's `note` to its label. Where there is no room for all, the earlier win.
    """
    root = ElementTree.fromstring(plot(panels, colours).replace(f' xmlns="{_NAMESPACE}"', "", 1))
    root.attrib = {"xmlns": _NAMESPACE, **root.attrib}
    separate = []
    for group in root.findall("g"):
        grid = _grid_of(group)
        _add_labels(group, grid, labels)
        size = f"0 0 {grid.right + _MARGIN:g} {grid.bottom + _AXIS_HEIGHT:g}"
        panel = Element("svg", viewBox=size, style="font: 12px sans-serif")
        panel.extend(group)
        separate.append(ElementTree.tostring(panel, "unicode"))
    lines = {series.name: series.line for panel in panels for series in panel.series}
    keys = zip(lines.items(), root.findall("circle"), strict=True)
    legend = [(name, key.attrib["fill"], line) for (name, line), key in keys]
    return Chart(file, caption, ElementTree.tostring(root, "unicode") + "\n", separate, legend)


def _grid_of(panel: Element) -> _Box:
    rules = panel.findall("line[@class='rule']")
    xs, ys = (
        [float(rule.attrib[f"{axis}{end}"]) for rule in rules for end in "12"] for axis in "xy"
    )
    return _Box(min(xs), min(ys), max(xs), max(ys))


def _add_labels(panel: Element, grid: _Box, labels: Mapping[str, str]) -> None:
    """Put each label in the nearest place that covers no point and no other label."""
    dots: dict[str, tuple[float, float, float]] = {}
    taken = []
    for dot in panel.iter("circle"):
        x, y, radius = (float(dot.attrib[key]) for key in ("cx", "cy", "r"))
        dots[dot.findtext("title", "")] = x, y, radius
        taken.append(_Box(x - radius, y - radius, x + radius, y + radius))
    area = grid._replace(top=grid.top - _FONT / 2, right=grid.right + _MARGIN)
    for note, label in labels.items():
        if note not in dots:
            continue
        text = shorten(label, _LONGEST_LABEL, placeholder="…")
        for gap, box in _places(*dots[note], _LETTER_WIDTH * len(text)):
            if area.holds(box) and not any(map(box.overlaps, taken)):
                taken.append(box)
                panel.extend(_label(text, box, dots[note], has_line=gap > _GAPS[0]))
                break


def _places(x: float, y: float, radius: float, width: float) -> Iterator[tuple[int, _Box]]:
    for gap in _GAPS:
        for across, down in _DIRECTIONS:
            reach = (radius + gap) / math.hypot(across, down)
            left = x + across * reach + (across - 1) * width / 2
            top = y + down * reach + (down - 1) * (_FONT + 1) / 2
            yield gap, _Box(left, top, left + width, top + _FONT + 1)


def _label(
    text: str, box: _Box, dot: tuple[float, float, float], has_line: bool
) -> Iterator[Element]:
    x, y, _ = dot
    near_x, near_y = min(max(x, box.left), box.right), min(max(y, box.top), box.bottom)
    if has_line:
        ends = {"x1": x, "y1": y, "x2": near_x, "y2": near_y}
        line = {key: number(value, 1) for key, value in ends.items()}
        yield Element("line", line | {"stroke": "#888", "stroke-width": "0.4"})
    anchor = "start" if near_x == box.left else "end" if near_x == box.right else "middle"
    place = {"x": number(near_x, 1), "y": number(box.bottom - 2, 1), "text-anchor": anchor}
    label = Element("text", {"class": "label", **place, "font-size": str(_FONT)})
    label.text = text
    yield label
