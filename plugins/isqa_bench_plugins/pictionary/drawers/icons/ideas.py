"""The ways in which the drawer `icons` can draw a word: scenes composed of line icons."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DATA = Path(__file__).with_name("data")
ICONS = DATA / "icons.json"
GRID = 255  # the icons' own coordinates run from 0 to this

_ALONE, _BESIDE = (50, 50, 84), (86, 14, 24)  # where an icon goes, and an addition, unless told


@dataclass(frozen=True)
class Placed:
    """An icon, with its centre and size in percent of the canvas."""

    icon: str
    x: float
    y: float
    size: float

    def strokes(self) -> list[NDArray[np.float64]]:
        """Points [N,2] as shares of the canvas, longest stroke first."""
        corner = np.array([self.x, self.y]) - self.size / 2
        lines = (np.reshape(each, (-1, 2)) / GRID for each in icons()[self.icon])
        return [(corner + self.size * each) / 100 for each in lines]


@dataclass(frozen=True)
class Idea:
    main: tuple[Placed, ...]
    more: tuple[Placed, ...] = ()


def parse(text: str) -> Idea:
    main, _, more = (each.split() for each in text.partition(">"))
    width = 96 / len(main)
    row = [(2 + width * (place + 0.5), 50, width - 2) for place in range(len(main))]
    if len(main) == 1:
        row = [(44, 57, 76) if more else _ALONE]
    return Idea(tuple(map(_placed, main, row)), tuple(_placed(each, _BESIDE) for each in more))


def _placed(item: str, usual: tuple[float, float, float]) -> Placed:
    icon, _, place = item.partition("@")
    return Placed(icon, *(map(float, place.split(",")) if place else usual))


@cache
def ideas() -> dict[str, list[Idea]]:
    lines = (DATA / "ideas.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(":") for line in lines if not line.startswith("#"))
    return {word: [*map(parse, text.split("|"))] for word, text in entries}


@cache
def icons() -> dict[str, list[list[int]]]:
    return dict(json.loads(ICONS.read_bytes()))


def named_icons() -> set[str]:
    return {p.icon for own in ideas().values() for each in own for p in (*each.main, *each.more)}
