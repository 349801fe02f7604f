"""Read Quick, Draw! files: raw and simplified NDJSON, and binary.

A hash of its key puts each drawing in one of two fixed halves. Metrics compare with the reference
half, and agents learn from the other.
"""

import hashlib
import json
import re
import struct
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from isqa_bench import InputError
from isqa_bench.pictionary import Game, Rules, Stroke, Word, normalise

_MAX_PER_FILE = 200  # a file of the full dataset holds about 100,000 drawings
_SIZE, _MARGIN = 256, 16  # pixels
_DOWNLOAD_PREFIX = re.compile(r"^full[_-](raw|simplified|binary)[_-]")
# The built-in word list spells these words of Quick, Draw! differently.
_SPELLINGS = {"scissors": "scissor", "grapes": "grape", "pants": "pant", "foot": "feet"}


@dataclass(frozen=True)
class Drawing:
    """One person's drawing. Each line has a row of x, of y and, in a raw file, of milliseconds."""

    key: str
    word: str
    lines: list[NDArray[np.float64]]

    @property
    def timed(self) -> bool:
        return all(len(line) > 2 for line in self.lines)

    @cached_property
    def strokes(self) -> list[Stroke]:
        """The lines, scaled to the canvas. A recorded time that steps backwards is held level."""
        points = np.concatenate([line[:2].T for line in self.lines])
        centre, side = (points.min(0) + points.max(0)) / 2, max(np.ptp(points, axis=0).max(), 1)
        strokes, clock = [], 0.0
        for line in self.lines:
            scaled = (line[:2].T - centre) * (_SIZE - 2 * _MARGIN) / side + _SIZE / 2
            if self.timed:
                times = np.maximum.accumulate(np.maximum(line[2] / 1000, clock))
                strokes.append(Stroke(scaled, times - times[0], times[0] - clock, self.key))
                clock = times[-1]
            else:
                strokes.append(Stroke(scaled, pause=0.3, source=self.key))
        return strokes

    def end_times(self) -> list[float]:
        """Return when each stroke ended, in seconds."""
        return [float(line[2].max()) / 1000 for line in self.lines]

    def canvas(self) -> Image:
        """Render the drawing as the game renders a drawer's strokes."""
        game = Game(Rules(), Word(id="", text=self.word), {})
        for stroke in self.strokes:
            if not game.over:
                game.step("drawer", Stroke(stroke.points, np.zeros(len(np.asarray(stroke.points)))))
                game.advance(game.free("drawer"))
        return game.episode().canvas()


def canonical_word(text: str) -> str:
    """Return a word's normal form, spelled as in the built-in word list."""
    word = normalise(text)
    return _SPELLINGS.get(word, word)


def fingerprint(key: str) -> int:
    """Return a 48-bit hash of a drawing's key, which is small enough to store with weights."""
    return int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:6])


def fingerprint_source(value: int) -> str:
    """Return the `Stroke.source` that names a drawing by its fingerprint."""
    return f"#{value:x}"


def is_among(key: str, sources: Container[str]) -> bool:
    """Return whether strokes' sources name a drawing, by its key or by its fingerprint."""
    return key in sources or fingerprint_source(fingerprint(key)) in sources


def is_reference(key: str) -> bool:
    """Return whether a drawing is in the reference half."""
    return fingerprint(key) % 2 == 1


def read_files(path: Path) -> Iterator[Iterator[Drawing]]:
    """Yield for each file at or below a path the drawings that Quick, Draw! recognised."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    for file in [path] if path.is_file() else sorted(path.rglob("[!.]*")):
        if read := {".ndjson": _read_ndjson, ".bin": _read_binary}.get(file.suffix.lower()):
            yield (drawing for drawing in read(file) if drawing.lines)


def read_folder(path: Path, as_reference: bool = False) -> dict[str, list[Drawing]]:
    """Return the first drawings of each file, by their word's normal form.

    `as_reference` reads only the reference half. Of a drawing that two files hold, the copy with
    times is kept.
    """
    by_key: dict[str, Drawing] = {}
    for drawings in read_files(path):
        wanted = (drawing for drawing in drawings if not as_reference or is_reference(drawing.key))
        for drawing in islice(wanted, _MAX_PER_FILE):
            if drawing.key not in by_key or drawing.timed:
                by_key[drawing.key] = drawing
    by_word = defaultdict(list)
    for _, drawing in sorted(by_key.items()):
        for word in {normalise(drawing.word), canonical_word(drawing.word)}:
            by_word[word].append(drawing)
    return dict(by_word)


def _read_ndjson(file: Path) -> Iterator[Drawing]:
    with file.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip() and (entry := json.loads(line)).get("recognized", True):
                    strokes = [_parse_stroke(stroke) for stroke in entry["drawing"]]
                    key = str(entry.get("key_id", f"{file.name}:{number}"))
                    word = str(entry.get("word") or _word_from_name(file))
                    yield Drawing(key, word, [stroke for stroke in strokes if stroke.size])
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                cause = f"{type(error).__name__}: {error}"
                raise InputError(
                    f"{file}, line {number}: not a Quick, Draw! drawing ({cause})."
                ) from error


def _parse_stroke(stroke: object) -> NDArray[np.float64]:
    array = np.array(stroke, float)
    if not (array.ndim == 2 and len(array) in (2, 3) and np.isfinite(array).all()):
        raise ValueError("a stroke is not lists of x, y and perhaps times")
    return array


def _read_binary(file: Path) -> Iterator[Drawing]:
    with file.open("rb") as stream:
        try:
            while header := stream.read(17):
                key, _, recognised, _, stroke_count = struct.unpack("<Q2s?IH", header)
                lines = []
                for _ in range(stroke_count):
                    [size] = struct.unpack("<H", stream.read(2))
                    coordinates = struct.unpack(f"{2 * size}B", stream.read(2 * size))
                    if size:
                        lines.append(np.array(coordinates, float).reshape(2, size))
                if recognised:
                    yield Drawing(str(key), _word_from_name(file), lines)
        except struct.error as error:
            raise InputError(f"{file}: not a whole binary file of Quick, Draw!.") from error


def _word_from_name(file: Path) -> str:
    return _DOWNLOAD_PREFIX.sub("", file.stem)
