"""Line and scatter plots as SVG.

Written here because a board is rebuilt byte for byte, and Matplotlib's bytes change with its
version and its fonts.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from .escaping import one_line
from .numbers import number

_WIDTH, _HEIGHT, _LEGEND, _LINE = 330, 290, 190, 18
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 14, 30, 44
_COLUMNS = 3
_RULE = {"stroke": "#e2e2e2", "class_": "rule"}
# Each can be seen on white and on black. The first six stay apart for the colour-blind.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#9457c4", "#e0315b"),
    *("#66bd3c", "#5f7f5f", "#d93fd9", "#00b5b5", "#a6761d", "#6a7bf0", "#a6a600", "#ff8f73"),
)
_NO_COLOUR = "#888888"
_DOT, _LARGEST, _APART = 3, 8, 2.5  # radii, and the step between the error bars at one x


@dataclass(frozen=True)
class Point:
    """`low` and `high` bound y. `note` is shown under the pointer. A dot's area shows `size`."""

    x: float
    y: float
    low: float | None = None
    high: float | None = None
    note: str = ""
    size: float | None = None


@dataclass(frozen=True)
class Series:
    """`line` is "solid", "dashed" or "none"."""

    name: str
    points: Sequence[Point]
    line: str = "solid"


@dataclass(frozen=True)
class Panel:
    """With `log_ticks`, the x axis is logarithmic and spans them."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_ticks: Sequence[float] = ()


def colours_of(groups: Iterable[Iterable[str]]) -> dict[str, str]:
    """A colour for each name. Those of one group differ, as far as there are colours."""
    colours: dict[str, str] = {}
    for names in map(dict.fromkeys, groups):
        used = Counter(colours.get(each) for each in names)
        for name in (each for each in names if each not in colours):
            colours[name] = min(_COLOURS, key=used.__getitem__)
            used[colours[name]] += 1
    return colours


def plot(panels: Sequence[Panel], colours: Mapping[str, str]) -> str:
    """Panels in a grid, with one legend and one y axis. A lone panel has its legend below it."""
    named = {each.name: each for panel in panels for each in panel.series}
    colours = {name: colours.get(name, _NO_COLOUR) for name in named}
    columns = min(len(panels), _COLUMNS)
    width = columns * _WIDTH + _LEGEND
    height = max(math.ceil(len(panels) / columns) * _HEIGHT, _TOP + _LINE * len(named))
    keys = [(columns * _WIDTH + 6, _TOP + 4 + place * _LINE) for place in range(len(named))]
    if lone := len(panels) == 1:
        width, height = 2 * _LEGEND, _HEIGHT + _LINE * math.ceil(len(named) / 2) + 4
        keys = [(n % 2 * _LEGEND + 4, _HEIGHT + 8 + n // 2 * _LINE) for n in range(len(named))]
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    root.attrib.update({"class": "narrow", "width": "520"} if lone else {"width": str(width)})
    root.attrib.update(style="font: 12px sans-serif")
    _add(root, "rect", width=width, height=height, fill="#fff", class_="ground")
    points = [point for panel in panels for each in panel.series for point in each.points]
    y_ticks = _ticks([y for p in points for y in (p.y, p.low, p.high) if y is not None])
    for place, panel in enumerate(panels):
        down, across = divmod(place, columns)
        group = _add(root, "g", transform=f"translate({across * _WIDTH} {down * _HEIGHT})")
        _draw(group, panel, width if lone else _WIDTH, y_ticks, colours)
    for (left, level), (name, each) in zip(keys, named.items(), strict=True):
        _mark(root, each.line, colours[name], [(left, level), (left + 24, level)])
        _add(root, "circle", cx=left + 12, cy=level, r=_DOT + 1, fill=colours[name])
        _add(root, "text", name if len(name) < 26 else f"{name[:24]}…", x=left + 30, y=level + 4)
    return tostring(root, "unicode").replace("><", ">\n<") + "\n"


def _draw(
    parent: Element, panel: Panel, width: int, y_ticks: list[float], colours: Mapping[str, str]
) -> None:
    xs = [point.x for each in panel.series for point in each.points]
    x_ticks = panel.log_ticks or _ticks(xs)
    right, floor = width - _RIGHT, _HEIGHT - _BOTTOM
    across = _scale(x_ticks, _LEFT + 8, right - 8, math.log if panel.log_ticks else float)
    up = _scale(y_ticks, floor, _TOP, float)
    for tick in y_ticks:
        _add(parent, "line", x1=_LEFT, x2=right, y1=up(tick), y2=up(tick), **_RULE)
        _add(parent, "text", f"{tick:g}", x=_LEFT - 5, y=up(tick) + 4, text_anchor="end")
    for tick in x_ticks:
        _add(parent, "line", x1=across(tick), x2=across(tick), y1=_TOP, y2=floor, **_RULE)
        _add(parent, "text", f"{tick:g}", x=across(tick), y=floor + 16, text_anchor="middle")
    centred = {"x": (_LEFT + right) / 2, "text_anchor": "middle"}
    _add(parent, "text", panel.title[:44], y=_TOP - 10, font_weight="bold", **centred)
    _add(parent, "text", panel.x_label[:50], y=floor + 33, **centred)
    turned = f"translate(13 {(_TOP + floor) // 2}) rotate(-90)"
    _add(parent, "text", panel.y_label, transform=turned, text_anchor="middle")
    largest = max(point.size or 0 for each in panel.series for point in each.points)
    step = min(_APART, 16 / len(panel.series)) * bool(panel.log_ticks)
    for place, each in enumerate(panel.series):
        colour, aside = colours[each.name], step * (place - (len(panel.series) - 1) / 2)
        _mark(parent, each.line, colour, [(across(p.x) + aside, up(p.y)) for p in each.points])
        for point in each.points:
            x = across(point.x) + aside
            if point.low is not None and point.high is not None:
                _add(parent, "line", x1=x, x2=x, y1=up(point.low), y2=up(point.high), stroke=colour)
            dot = _add(parent, "circle", cx=x, cy=up(point.y), r=_DOT, fill=colour)
            if point.size is not None and largest:
                radius = max(2, _LARGEST * (max(point.size, 0) / largest) ** 0.5)
                dot.attrib.update({"r": number(radius, 1), "fill-opacity": "0.6", "stroke": colour})
            _add(dot, "title", point.note or f"{each.name}: {number(point.y, 1)}")


def _mark(parent: Element, line: str, colour: str, places: Sequence[tuple[float, float]]) -> None:
    if line != "none":
        points = " ".join(f"{number(x, 1)},{number(y, 1)}" for x, y in places)
        dashes = "4 3" if line == "dashed" else "none"
        style = {"fill": "none", "stroke_width": 1.6, "stroke_dasharray": dashes}
        _add(parent, "polyline", points=points, stroke=colour, **style)


def _add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    values = {
        name.rstrip("_").replace("_", "-"): number(value, 1)
        if isinstance(value, float)
        else str(value)
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, values)
    element.text = one_line(text)
    return element


def _scale(
    ticks: Sequence[float], start: float, end: float, warp: Callable[[float], float]
) -> Callable[[float], float]:
    low, high = warp(ticks[0]), warp(ticks[-1])
    return lambda value: start + (end - start) * (warp(value) - low) / (high - low)


def _ticks(values: Sequence[float]) -> list[float]:
    """Up to seven round numbers that span the values."""
    low, high = round(min(values), 9), round(max(values), 9)
    if low == high:
        low, high = low - 1, high + 1
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(each * power for each in (1, 2, 5, 10, 20) if each * power >= (high - low) / 5)
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    return [round(place * step, 12) for place in range(first, last + 1)]
