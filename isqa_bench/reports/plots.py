"""Line and scatter plots as SVG.

A leaderboard must rebuild byte for byte, and Matplotlib's output varies with version and fonts.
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

_Scale = Callable[[float], float]


@dataclass(frozen=True)
class Point:
    """A dot with an error bar from `low` to `high`, a tooltip `note`, and an area of `size`."""

    x: float
    y: float
    low: float | None = None
    high: float | None = None
    note: str = ""
    size: float | None = None


@dataclass(frozen=True)
class Series:
    """Points that share a colour and a legend entry. `line` is "solid", "dashed" or "none"."""

    name: str
    points: Sequence[Point]
    line: str = "solid"


@dataclass(frozen=True)
class Panel:
    """One pair of axes. With `log_ticks`, the x axis is logarithmic and spans those ticks."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_ticks: Sequence[float] = ()

    @property
    def points(self) -> list[Point]:
        return [point for series in self.series for point in series.points]


def colours_of(groups: Iterable[Iterable[str]]) -> dict[str, str]:
    """Assign a colour to each name. Names in one group differ, as far as there are colours."""
    colours: dict[str, str] = {}
    for names in map(dict.fromkeys, groups):
        uses = Counter(map(colours.get, names))
        for name in names:
            if name not in colours:
                colours[name] = min(_COLOURS, key=uses.__getitem__)
                uses[colours[name]] += 1
    return colours


def plot(panels: Sequence[Panel], colours: Mapping[str, str]) -> str:
    """Return an SVG of panels in a grid, which share one legend and one y range."""
    legend = {series.name: series for panel in panels for series in panel.series}
    colours = {name: colours.get(name, _NO_COLOUR) for name in legend}
    width, height, legend_positions = _layout(len(panels), len(legend))
    is_single = len(panels) == 1
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    root.attrib.update({"class": "narrow", "width": "520"} if is_single else {"width": str(width)})
    root.attrib.update(style="font: 12px sans-serif")
    _add(root, "rect", width=width, height=height, fill="#fff", class_="ground")
    ys = [y for panel in panels for point in panel.points for y in (point.y, point.low, point.high)]
    y_ticks = _ticks([y for y in ys if y is not None])
    for index, panel in enumerate(panels):
        row, column = divmod(index, _COLUMNS)
        group = _add(root, "g", transform=f"translate({column * _WIDTH} {row * _HEIGHT})")
        _draw_panel(group, panel, width if is_single else _WIDTH, y_ticks, colours)
    for (x, y), (name, series) in zip(legend_positions, legend.items(), strict=True):
        _draw_line(root, series.line, colours[name], [(x, y), (x + 24, y)])
        _add(root, "circle", cx=x + 12, cy=y, r=_DOT + 1, fill=colours[name])
        _add(root, "text", name if len(name) < 26 else f"{name[:24]}…", x=x + 30, y=y + 4)
    return tostring(root, "unicode").replace("><", ">\n<") + "\n"


def _layout(panels: int, names: int) -> tuple[int, int, list[tuple[int, int]]]:
    """Return the width, the height and the legend's positions: below one panel, beside several."""
    if panels == 1:
        below = [(n % 2 * _LEGEND + 4, _HEIGHT + 8 + n // 2 * _LINE) for n in range(names)]
        return 2 * _LEGEND, _HEIGHT + _LINE * math.ceil(names / 2) + 4, below
    columns = min(panels, _COLUMNS)
    height = max(math.ceil(panels / columns) * _HEIGHT, _TOP + _LINE * names)
    beside = [(columns * _WIDTH + 6, _TOP + 4 + n * _LINE) for n in range(names)]
    return columns * _WIDTH + _LEGEND, height, beside


def _draw_panel(
    parent: Element, panel: Panel, width: int, y_ticks: list[float], colours: Mapping[str, str]
) -> None:
    x_ticks = panel.log_ticks or _ticks([point.x for point in panel.points])
    right, floor = width - _RIGHT, _HEIGHT - _BOTTOM
    to_x = _scale(x_ticks, _LEFT + 8, right - 8, math.log if panel.log_ticks else float)
    to_y = _scale(y_ticks, floor, _TOP, float)
    for tick in y_ticks:
        _add(parent, "line", x1=_LEFT, x2=right, y1=to_y(tick), y2=to_y(tick), **_RULE)
        _add(parent, "text", f"{tick:g}", x=_LEFT - 5, y=to_y(tick) + 4, text_anchor="end")
    for tick in x_ticks:
        _add(parent, "line", x1=to_x(tick), x2=to_x(tick), y1=_TOP, y2=floor, **_RULE)
        _add(parent, "text", f"{tick:g}", x=to_x(tick), y=floor + 16, text_anchor="middle")
    centred = {"x": (_LEFT + right) / 2, "text_anchor": "middle"}
    _add(parent, "text", panel.title[:44], y=_TOP - 10, font_weight="bold", **centred)
    _add(parent, "text", panel.x_label[:50], y=floor + 33, **centred)
    rotated = f"translate(13 {(_TOP + floor) // 2}) rotate(-90)"
    _add(parent, "text", panel.y_label, transform=rotated, text_anchor="middle")
    _draw_series(parent, panel, to_x, to_y, colours)


def _draw_series(
    parent: Element, panel: Panel, to_x: _Scale, to_y: _Scale, colours: Mapping[str, str]
) -> None:
    """Draw a panel's series. On a log axis they are offset a little, to keep their bars apart."""
    largest = max(point.size or 0 for point in panel.points)
    step = min(_APART, 16 / len(panel.series)) if panel.log_ticks else 0
    for index, series in enumerate(panel.series):
        colour, offset = colours[series.name], step * (index - (len(panel.series) - 1) / 2)
        centres = [(to_x(point.x) + offset, to_y(point.y)) for point in series.points]
        _draw_line(parent, series.line, colour, centres)
        for point, (x, y) in zip(series.points, centres, strict=True):
            if point.low is not None and point.high is not None:
                low, high = to_y(point.low), to_y(point.high)
                _add(parent, "line", x1=x, x2=x, y1=low, y2=high, stroke=colour)
            dot = _add(parent, "circle", cx=x, cy=y, r=_DOT, fill=colour)
            if point.size is not None and largest:
                radius = max(2, _LARGEST * (max(point.size, 0) / largest) ** 0.5)
                dot.attrib.update({"r": number(radius, 1), "fill-opacity": "0.6", "stroke": colour})
            _add(dot, "title", point.note or f"{series.name}: {number(point.y, 1)}")


def _draw_line(
    parent: Element, line: str, colour: str, vertices: Sequence[tuple[float, float]]
) -> None:
    if line != "none":
        points = " ".join(f"{number(x, 1)},{number(y, 1)}" for x, y in vertices)
        dashes = "4 3" if line == "dashed" else "none"
        style = {"fill": "none", "stroke_width": 1.6, "stroke_dasharray": dashes}
        _add(parent, "polyline", points=points, stroke=colour, **style)


def _add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    """Append an element. Underscores in the names of attributes become hyphens."""
    values = {
        name.rstrip("_").replace("_", "-"): number(value, 1)
        if isinstance(value, float)
        else str(value)
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, values)
    element.text = one_line(text)
    return element


def _scale(ticks: Sequence[float], start: float, end: float, warp: _Scale) -> _Scale:
    """Return the map from values to pixels that puts the outer ticks at `start` and `end`."""
    low, high = warp(ticks[0]), warp(ticks[-1])
    return lambda value: start + (end - start) * (warp(value) - low) / (high - low)


def _ticks(values: Sequence[float]) -> list[float]:
    """Return up to seven round numbers that span the values."""
    low, high = round(min(values), 9), round(max(values), 9)
    if low == high:
        low, high = low - 1, high + 1
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(n * power for n in (1, 2, 5, 10, 20) if n * power >= (high - low) / 5)
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    return [round(n * step, 12) for n in range(first, last + 1)]
