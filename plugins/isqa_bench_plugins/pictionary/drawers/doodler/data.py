"""The doodler's representation of a drawing, and its training data from Quick, Draw! files.

The networks read a drawing as `Points` [N,3]: x and y from -1 to 1, and 1 where a stroke begins.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from isqa_bench import InputError
from isqa_bench_plugins.pictionary.datasets.quickdraw import (
    Drawing,
    canonical_word,
    fingerprint,
    is_reference,
    read_files,
)

MAX_POINTS = 128  # in a drawing
EXTENT = 0.875  # how far from the centre a normalised drawing reaches

_HALF_CANVAS = 128  # pixels
_TOLERANCE = 1.5  # pixels by which simplification may move a line
_TIMED_PER_FILE = 100  # drawings of each file that are searched for times
_MIN_TIMED = 20
_MAX_WORDS_SHOWN = 12

Points = NDArray[np.float32]
Line = NDArray[np.float64]  # [N,2], in the canvas's pixels
Example = tuple[int, Points]  # a word's index, and a drawing of it

BLANK: Points = np.zeros((0, 3), np.float32)


def simplify(line: ArrayLike) -> Line:
    """Keep only a line's corners, so that raw and simplified files give similar drawings."""
    points = np.asarray(line, float)[:, :2]
    if len(points) < 3:
        return points
    corners = shapely.simplify(shapely.linestrings(points), _TOLERANCE, preserve_topology=False)
    return np.asarray(shapely.get_coordinates(corners))


def to_points(lines: Iterable[ArrayLike]) -> Points:
    """Simplify lines in the canvas's pixels, and join them into one drawing."""
    rows = [
        np.column_stack([line / _HALF_CANVAS - 1, np.arange(len(line)) == 0])
        for line in map(simplify, lines)
    ]
    return np.concatenate([BLANK, *rows], dtype=np.float32)


def to_lines(points: Points) -> list[Line]:
    """Split a drawing into lines in the canvas's pixels."""
    pixels = (points[:, :2].astype(float) + 1) * _HALF_CANVAS
    return np.split(pixels, np.flatnonzero(points[:, 2]))[1:]


def normalise_points(points: Points) -> Points:
    """Centre a drawing, and scale it to the size of the training drawings."""
    low, high = points[:, :2].min(0), points[:, :2].max(0)
    side = max((high - low).max(), 1 / _HALF_CANVAS)
    scaled = (points[:, :2] - (low + high) / 2) * 2 * EXTENT / side
    return np.column_stack([scaled, points[:, 2]]).astype(np.float32)


def render(points: Points, side: int, pen_width: int) -> Image.Image:
    """Normalise a drawing, and draw it in white on a black square."""
    image = Image.new("L", (side, side))
    pen = ImageDraw.Draw(image)
    for line in to_lines(normalise_points(points)):
        coordinates = (line * side / (2 * _HALF_CANVAS)).ravel().tolist()
        if len(line) == 1:  # Pillow draws a dot only as a line between two equal points
            coordinates += coordinates
        pen.line(coordinates, 255, pen_width)
    return image


@dataclass(frozen=True)
class TrainingDrawing:
    """A person's drawing. It has a `fingerprint` only if it is in the metrics' reference half."""

    points: Points
    fingerprint: int | None


def read_training_drawings(folder: Path, least: int, most: int) -> dict[str, list[TrainingDrawing]]:
    """Return up to `most` drawings of each word, and raise if any word has fewer than `least`.

    The reference half is used only for words of which the other half has too few.
    """
    by_word: dict[str, dict[str, TrainingDrawing]] = defaultdict(dict)
    for drawings in read_files(folder):
        for drawing in islice(drawings, 3 * most):
            by_key = by_word[canonical_word(drawing.word)]
            points = to_points(stroke.points for stroke in drawing.strokes)
            if len(points) <= MAX_POINTS:
                key_hash = fingerprint(drawing.key) if is_reference(drawing.key) else None
                by_key[drawing.key] = TrainingDrawing(points, key_hash)
    if not by_word:
        raise InputError(f"{folder}: holds no .ndjson or .bin file of Quick, Draw! drawings.")
    _require_enough(folder, {word: len(by_key) for word, by_key in by_word.items()}, least)
    return {
        word: sorted(by_key.values(), key=lambda drawing: drawing.fingerprint is not None)[:most]
        for word, by_key in sorted(by_word.items())
    }


def _require_enough(folder: Path, counts: dict[str, int], least: int) -> None:
    if scarce := [f"{word} ({count})" for word, count in sorted(counts.items()) if count < least]:
        shown = ", ".join(scarce[:_MAX_WORDS_SHOWN])
        if len(scarce) > _MAX_WORDS_SHOWN:
            shown += f" and {len(scarce) - _MAX_WORDS_SHOWN} more"
        raise InputError(
            f"{folder}: has under {least} drawings of {shown}. "
            "Add drawings, take those files out, or lower --set least=N."
        )


def read_timed_drawings(folder: Path) -> list[Drawing]:
    """Return drawings with times for the timing model, of which none is in the reference half."""
    timed = {
        drawing.key: drawing
        for drawings in read_files(folder)
        for drawing in islice(drawings, _TIMED_PER_FILE)
        if drawing.timed and not is_reference(drawing.key)
    }
    if len(timed) < _MIN_TIMED:
        raise InputError(
            f"{folder}: has {len(timed)} drawings with times to learn a pace from, under "
            f"{_MIN_TIMED}. Only Quick, Draw!'s raw files have times: add --set times=FOLDER."
        )
    return list(timed.values())
