"""Quick, Draw! files: raw and simplified NDJSON, and binary."""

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
from typing import Any

import numpy as np

from isqa_bench import InputError
from isqa_bench.pictionary import Game, Rules, Stroke, Word, normalise

MOST = 200  # drawings read of a file, which in the full set holds 100,000

_SIZE, _MARGIN = 256, 16
_DOWNLOADED = re.compile(r"^full[_-](raw|simplified|binary)[_-]")
_OUR_WORDS = {"scissors": "scissor", "grapes": "grape", "pants": "pant", "foot": "feet"}


@dataclass(frozen=True)
class Drawing:
    """Each line is rows of x, y and, in a raw file, milliseconds."""

    key: str
    word: str
    lines: list[Any]

    @property
    def timed(self) -> bool:
        return all(len(each) > 2 for each in self.lines)

    @cached_property
    def strokes(self) -> list[Stroke]:
        """Fitted to the canvas. Recorded times now and then step backwards, and are held."""
        points = np.concatenate([each[:2].T for each in self.lines])
        centre, side = (points.min(0) + points.max(0)) / 2, max(np.ptp(points, axis=0).max(), 1)
        strokes, clock = [], 0.0
        for line in self.lines:
            placed = (line[:2].T - centre) * (_SIZE - 2 * _MARGIN) / side + _SIZE / 2
            if self.timed:
                times = np.maximum.accumulate(np.maximum(line[2] / 1000, clock))
                strokes.append(Stroke(placed, times - times[0], times[0] - clock, self.key))
                clock = times[-1]
            else:
                strokes.append(Stroke(placed, pause=0.3, source=self.key))
        return strokes

    def ends(self) -> list[float]:
        """When each stroke ended, in seconds."""
        return [float(each[2].max()) / 1000 for each in self.lines]

    def canvas(self) -> Any:
        """As the game draws it."""
        game = Game(Rules(), Word(id="", text=self.word), {})
        for stroke in self.strokes:
            if not game.over:
                game.step("drawer", Stroke(stroke.points, np.zeros(len(np.asarray(stroke.points)))))
                game.advance(game.free("drawer"))
        return game.episode().canvas()


def our_word(text: str) -> str:
    """Its normal form, as the built-in list has it."""
    return _OUR_WORDS.get(normalise(text), normalise(text))


def fingerprint(key: str) -> int:
    return int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:6])


def source_of(mark: int) -> str:
    """How a stroke names a drawing of which only the fingerprint was kept."""
    return f"#{mark:x}"


def is_among(key: str, sources: Container[str]) -> bool:
    return key in sources or source_of(fingerprint(key)) in sources


def is_reference(key: str) -> bool:
    """Whether a drawing is in the fixed half that references read. Agents learn from the other."""
    return fingerprint(key) % 2 == 1


def read_files(path: Path) -> Iterator[Iterator[Drawing]]:
    """For each file, the drawings that were recognised."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    for file in [path] if path.is_file() else sorted(path.rglob("[!.]*")):
        if read := {".ndjson": _json_lines, ".bin": _binary}.get(file.suffix.lower()):
            yield (each for each in read(file) if each.lines)


def read_folder(path: Path, as_reference: bool = False) -> dict[str, list[Drawing]]:
    """By the word's normal form. A drawing that two files hold counts once, with its times."""
    found: dict[str, Drawing] = {}
    for drawings in read_files(path):
        for drawing in islice(
            (e for e in drawings if not as_reference or is_reference(e.key)), MOST
        ):
            if drawing.key not in found or drawing.timed:
                found[drawing.key] = drawing
    by_word = defaultdict(list)
    for _, drawing in sorted(found.items()):
        for name in {normalise(drawing.word), our_word(drawing.word)}:
            by_word[name].append(drawing)
    return dict(by_word)


def _json_lines(file: Path) -> Iterator[Drawing]:
    with file.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip() and (entry := json.loads(line)).get("recognized", True):
                    strokes = [np.array(each, float) for each in entry["drawing"]]
                    if not all(
                        e.ndim == 2 and len(e) in (2, 3) and np.isfinite(e).all() for e in strokes
                    ):
                        raise ValueError("a stroke is not lists of x, y and perhaps times")
                    key = str(entry.get("key_id", f"{file.name}:{number}"))
                    yield Drawing(
                        key,
                        str(entry.get("word") or _word_of(file)),
                        [e for e in strokes if e.size],
                    )
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                cause = f"{type(error).__name__}: {error}"
                raise InputError(
                    f"{file}, line {number}: not a Quick, Draw! drawing ({cause})."
                ) from error


def _binary(file: Path) -> Iterator[Drawing]:
    with file.open("rb") as content:
        try:
            while header := content.read(17):
                key, _, recognised, _, count = struct.unpack("<Q2s?IH", header)
                lines = []
                for _ in range(count):
                    [size] = struct.unpack("<H", content.read(2))
                    numbers = struct.unpack(f"{2 * size}B", content.read(2 * size))
                    lines += [np.array(numbers, float).reshape(2, size)] * bool(size)
                if recognised:
                    yield Drawing(str(key), _word_of(file), lines)
        except struct.error as error:
            raise InputError(f"{file}: not a whole binary file of Quick, Draw!.") from error


def _word_of(file: Path) -> str:
    return _DOWNLOADED.sub("", file.stem)
