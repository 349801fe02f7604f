"""What happened, and when."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import resvg_py
from numpy.typing import NDArray
from PIL import Image

from .moves import Box
from .rules import SIZE

PEN_WIDTH = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Event:
    """It lasts from `start` up to, but not including, `end`.

    `kind` is "stroke", "erase", "highlight", "up", "down", "guess" or "?". A stroke has
    points [N,3]: x, y and the seconds since its start. In a game with a person, a thumb names the
    guess that it is `on`, by its place among the guesses.
    """

    kind: str
    start: float
    end: float
    points: NDArray[np.float32] | None = None
    box: Box | None = None
    text: str | None = None
    on: int | None = None

    @property
    def role(self) -> str:
        return "guesser" if self.kind in ("guess", "?") else "drawer"

    @cached_property
    def length(self) -> float:
        """Of its line, in pixels."""
        return 0 if self.points is None else float(steps(self.points).sum())

    def until(self, time: float) -> "Event | None":
        """What has happened of it by then. Only a stroke shows before it ends."""
        if self.end <= time:
            return self
        if self.points is None or time <= self.start:
            return None
        drawn, times = time - self.start, self.points[:, 2]
        tip = [*(np.interp(drawn, times, self.points[:, axis]) for axis in (0, 1)), drawn]
        points = np.concatenate([self.points[times < drawn], [tip]], dtype=np.float32)
        return replace(self, end=time, points=points)


def steps(points: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.hypot(*np.diff(points[:, :2], axis=0).T)


@dataclass(frozen=True, kw_only=True, eq=False)
class History:
    """Events in the order in which they end."""

    events: tuple[Event, ...]

    @property
    def guesses(self) -> list[Event]:
        return [each for each in self.events if each.kind == "guess"]

    @property
    def thumbs(self) -> list[tuple[Event, Event]]:
        """Each guess that got a thumb, with its last. One that names none is on the latest."""
        guesses, given = self.guesses, {}
        for thumb in (each for each in self.events if each.kind in ("up", "down")):
            if ended := [each for each in guesses if each.end <= thumb.end]:
                given[ended[-1 if thumb.on is None else thumb.on]] = thumb
        return list(given.items())

    @property
    def marks(self) -> list[Event]:
        """The strokes, erasures and highlights."""
        return [each for each in self.events if each.points is not None or each.box]

    def canvas(self, time: float = np.inf) -> Image.Image:
        """Black lines on white, as they are at a time, by default the last."""
        shapes = "".join(self._shapes(time))
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{SIZE}" height="{SIZE}" fill="none" '
            f'stroke="black" stroke-width="{PEN_WIDTH}" stroke-linecap="round" '
            f'stroke-linejoin="round">{shapes}</svg>'
        )
        png = resvg_py.svg_to_bytes(svg, background="white", skip_system_fonts=True)
        return Image.open(io.BytesIO(png)).convert("L")

    def _shapes(self, time: float) -> Iterator[str]:
        for mark in filter(None, (each.until(time) for each in self.marks)):
            if mark.points is not None:
                line = "L".join(f"{x:.2f} {y:.2f}" for x, y, _ in mark.points.tolist())
                yield f'<path d="M{line}l0 0"/>'
            elif mark.kind == "erase" and mark.box:
                left, top, right, bottom = mark.box
                outline = f"M{left} {top}H{right}V{bottom}H{left}Z"
                yield f'<path d="{outline}" fill="white" stroke="none"/>'
