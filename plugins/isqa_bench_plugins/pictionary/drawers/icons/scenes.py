"""The line icons, and the scenes of icons that depict each word.

`data/scenes.txt` lists the scenes and explains their notation. `tools/trace_icons.py` writes
`data/icons.json`.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_DATA = Path(__file__).with_name("data")
ICONS = _DATA / "icons.json"
GRID = 255  # the icons' own coordinates run from 0 to this

# The default x, y and size of an icon that is alone, one that leaves room, and an addition.
_ALONE, _BEFORE_ADDITION, _ADDITION = (50, 50, 84), (44, 57, 76), (86, 14, 24)


@dataclass(frozen=True)
class PlacedIcon:
    """An icon's name, with its centre and size in percent of the canvas."""

    icon: str
    x: float
    y: float
    size: float

    def lines(self) -> list[NDArray[np.float64]]:
        """Return each line's points [N,2] as fractions of the canvas, longest line first."""
        corner = np.array([self.x, self.y]) - self.size / 2
        unit_lines = (np.reshape(line, (-1, 2)) / GRID for line in icons()[self.icon])
        return [(corner + self.size * line) / 100 for line in unit_lines]


@dataclass(frozen=True)
class Scene:
    """One way to draw a word: the `main` icons, and the `additions` that follow a near miss."""

    main: tuple[PlacedIcon, ...]
    additions: tuple[PlacedIcon, ...] = ()


def parse_scene(text: str) -> Scene:
    """Parse a scene such as "airplane > cloud". Main icons with no position form a row."""
    main, _, additions = (part.split() for part in text.partition(">"))
    width = 96 / len(main)
    row = [(2 + width * (index + 0.5), 50, width - 2) for index in range(len(main))]
    if len(main) == 1:
        row = [_BEFORE_ADDITION if additions else _ALONE]
    return Scene(
        tuple(map(_parse_icon, main, row)),
        tuple(_parse_icon(item, _ADDITION) for item in additions),
    )


def _parse_icon(item: str, default: tuple[float, float, float]) -> PlacedIcon:
    icon, _, position = item.partition("@")
    return PlacedIcon(icon, *(map(float, position.split(",")) if position else default))


@cache
def scenes() -> dict[str, list[Scene]]:
    """Return each built-in word's scenes, in the order in which they are tried."""
    lines = (_DATA / "scenes.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(":") for line in lines if not line.startswith("#"))
    return {word: list(map(parse_scene, text.split("|"))) for word, text in entries}


@cache
def icons() -> dict[str, list[list[int]]]:
    """Return each icon's lines, as x, y, x, y, ... on the grid."""
    return dict(json.loads(ICONS.read_bytes()))


def used_icons() -> set[str]:
    """Return the names of the icons that some scene uses."""
    every_scene = (scene for options in scenes().values() for scene in options)
    return {placed.icon for scene in every_scene for placed in (*scene.main, *scene.additions)}
