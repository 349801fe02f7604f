"""An episode of Pictionary: its timed events, the canvas that they draw, and its stored record."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import resvg_py
from numpy.typing import NDArray
from PIL import Image

from isqa_bench.store.chunks import Record

from .dataset import Word
from .rules import CANVAS_SIZE, PEN_WIDTH

Box = tuple[float, float, float, float]  # left, top, right, bottom

EVENT_FIELDS = ("kind", "start", "end", "points", "box", "text", "on")


@dataclass(frozen=True, kw_only=True, eq=False)
class Event:
    """A move that the referee accepted. It lasts from `start` up to, but not including, `end`.

    Attributes:
        kind: "stroke", "erase", "highlight", "up", "down", "guess" or "?".
        points: A stroke's points [N,3]: x, y and the seconds since its start.
        box: The area that is erased or highlighted.
        text: The text of a guess.
        on: The index of the guess that a thumb rates. Only episodes with a person have it.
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
        """The role that made the move."""
        return "guesser" if self.kind in ("guess", "?") else "drawer"

    @cached_property
    def length(self) -> float:
        """The length of a stroke in pixels, or 0 for any other event."""
        return 0 if self.points is None else float(segment_lengths(self.points).sum())

    def until(self, time: float) -> "Event | None":
        """Return the part of the event that is visible at `time`, or None.

        Only a stroke is visible before it ends.
        """
        if self.end <= time:
            return self
        if self.points is None or time <= self.start:
            return None
        elapsed, times = time - self.start, self.points[:, 2]
        tip = [*(np.interp(elapsed, times, self.points[:, axis]) for axis in (0, 1)), elapsed]
        points = np.concatenate([self.points[times < elapsed], [tip]], dtype=np.float32)
        return replace(self, end=time, points=points)


def segment_lengths(points: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return the distances [N-1] between consecutive points, whose first columns are x and y."""
    return np.hypot(*np.diff(points[:, :2], axis=0).T)


@dataclass(frozen=True, kw_only=True, eq=False)
class History:
    """A sequence of events, in the order in which they end. Views and episodes are histories."""

    events: tuple[Event, ...]

    @property
    def guesses(self) -> list[Event]:
        """The guesses, oldest first."""
        return [event for event in self.events if event.kind == "guess"]

    @property
    def thumbs(self) -> list[tuple[Event, Event]]:
        """Each guess that got a thumb, paired with its last thumb.

        A thumb that names no guess rates the latest one.
        """
        guesses, thumb_of = self.guesses, {}
        for thumb in (event for event in self.events if event.kind in ("up", "down")):
            if earlier := [guess for guess in guesses if guess.end <= thumb.end]:
                thumb_of[earlier[-1 if thumb.on is None else thumb.on]] = thumb
        return list(thumb_of.items())

    @property
    def marks(self) -> list[Event]:
        """The strokes, erasures and highlights."""
        return [event for event in self.events if event.points is not None or event.box]

    def canvas(self, time: float = np.inf) -> Image.Image:
        """Render the canvas at `time`, by default the latest, as black lines on white."""
        return _rendered("".join(self._svg_paths(time))).copy()

    def _svg_paths(self, time: float) -> Iterator[str]:
        for mark in filter(None, (event.until(time) for event in self.marks)):
            if mark.points is not None:
                line = "L".join(f"{x:.2f} {y:.2f}" for x, y, _ in mark.points.tolist())
                yield f'<path d="M{line}l0 0"/>'
            elif mark.kind == "erase" and mark.box:
                left, top, right, bottom = mark.box
                outline = f"M{left} {top}H{right}V{bottom}H{left}Z"
                yield f'<path d="{outline}" fill="white" stroke="none"/>'


@lru_cache(maxsize=128)  # agents look again at a canvas that has not changed
def _rendered(shapes: str) -> Image.Image:
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{CANVAS_SIZE}" height="{CANVAS_SIZE}" '
        f'fill="none" stroke="black" stroke-width="{PEN_WIDTH}" stroke-linecap="round" '
        f'stroke-linejoin="round">{shapes}</svg>'
    )
    png = resvg_py.svg_to_bytes(svg, background="white", skip_system_fonts=True)
    return Image.open(io.BytesIO(png)).convert("L")


@dataclass(frozen=True, kw_only=True, eq=False)
class Episode(History):
    """The transcript of one word's play.

    Attributes:
        sample: The target word.
        seconds: How long the episode lasted.
        limit: The time limit.
        sources: The ids of the human drawings that the strokes were copied or learned from.
        way: The drawer's label for how it made the strokes, such as "composed".
    """

    sample: Word
    seconds: float
    limit: float
    sources: tuple[str, ...] = ()
    way: str = ""

    @property
    def won(self) -> bool:
        """Whether any guess was the word."""
        return any(self.sample.matches(guess.text or "") for guess in self.guesses)


def to_record(episode: Episode) -> Record:
    """Encode an episode for storage.

    All strokes share one array of points. A stored stroke's `points` is its number of rows there.
    """
    events, strokes = [], [np.zeros((0, 3), np.float32)]
    for event in episode.events:
        stored = {key: value for key in EVENT_FIELDS if (value := getattr(event, key)) is not None}
        if event.points is not None:
            stored["points"] = len(event.points)
            strokes.append(event.points)
        events.append(stored)
    fields = {
        "events": events,
        "sample": {**vars(episode.sample), "image_id": episode.sample.unit},
        "seconds": episode.seconds,
        "limit": episode.limit,
        "sources": episode.sources,
    }
    if episode.way:
        fields["way"] = episode.way
    return Record(id=episode.sample.id, fields=fields, arrays={"points": np.concatenate(strokes)})


def from_record(record: Record) -> Episode:
    """Decode an episode that `to_record` encoded."""
    fields, events, start = record.fields, [], 0
    for stored in map(dict, fields["events"]):
        if "points" in stored:
            end = start + stored["points"]
            stored["points"], start = record.arrays["points"][start:end], end
        if "box" in stored:
            stored["box"] = tuple(stored["box"])
        events.append(Event(**stored))
    word = {key: value for key, value in fields["sample"].items() if key != "image_id"}
    word.update(forms=tuple(word["forms"]), synonyms=tuple(word["synonyms"]))
    return Episode(
        events=tuple(events),
        sample=Word(**word),
        seconds=fields["seconds"],
        limit=fields["limit"],
        sources=tuple(fields["sources"]),
        way=fields.get("way", ""),
    )
