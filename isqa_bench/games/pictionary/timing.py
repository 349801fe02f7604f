"""From a move to its event: the checks on it, and how long it takes."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import rules
from .events import Event, steps
from .moves import Erase, Guess, Highlight, Puzzled, Stroke, Thumb

_MOVES: dict[str, tuple[type, ...]] = {
    "drawer": (Stroke, Erase, Highlight, Thumb),
    "guesser": (Guess, Puzzled),
}


class Foul(Exception):
    """A move breaks the rules."""


def event_of(role: str, move: Any, now: float, pen: float) -> Event:
    if not isinstance(move, _MOVES[role]):
        allowed = ", ".join(each.__name__ for each in _MOVES[role])
        raise Foul(f"gave {reprlib.repr(move)}, and may give only {allowed} or None")
    if isinstance(move, Stroke):
        return _stroke(move, now, pen)
    if isinstance(move, Guess):
        text = move.text
        if (
            not isinstance(text, str)
            or not 0 < len(text.strip()) <= len(text) <= rules.MOST_CHARACTERS
        ):
            cause = f"is not text of 1 to {rules.MOST_CHARACTERS} characters"
            raise Foul(f"guessed {reprlib.repr(text)}, which {cause}")
        seconds = max(rules.LEAST_GUESS, len(text) / rules.KEYS_A_SECOND)
        return _event("guess", now, seconds, text=text.encode(errors="replace").decode())
    if isinstance(move, Erase | Highlight):
        kind, corners = (
            "erase" if isinstance(move, Erase) else "highlight",
            _numbers(move.box, "a box"),
        )
        if corners.shape != (4,) or not (corners[:2] < corners[2:]).all():
            raise Foul("gave a box that is not its left, top, right and bottom")
        box = tuple(_on_canvas(corners, "a box").round(2).tolist())
        return _event(kind, now, rules.SECONDS[kind], box=box)
    kind = ("up" if move.up else "down") if isinstance(move, Thumb) else "?"
    return _event(kind, now, rules.SECONDS[kind])


def _stroke(move: Stroke, now: float, pen: float) -> Event:
    points, pause = _numbers(move.points, "a stroke"), _numbers(move.pause, "a pause")
    if points.shape[1:] != (2,) or not 0 < len(points) <= rules.MOST_POINTS:
        raise Foul(f"gave a stroke that is not 1 to {rules.MOST_POINTS:,} points of x and y")
    if pause.ndim or pause < 0:
        raise Foul("gave a pause that is not a number of seconds")
    if not isinstance(move.way, str) or len(move.way) > rules.MOST_CHARACTERS:
        raise Foul(f"gave a way that is not text of up to {rules.MOST_CHARACTERS} characters")
    _on_canvas(points, "a stroke")
    times = np.concatenate([[0], steps(points).cumsum() / pen])
    if move.times is not None:
        times = _numbers(move.times, "a stroke's times")
        if times.shape != (len(points),) or (np.diff(times, prepend=0) < 0).any():
            raise Foul("gave a stroke's times that are not one for each point, rising from 0")
    timed = np.column_stack([points, times]).astype(np.float32)
    timed.flags.writeable = False
    seconds = max(rules.LEAST_STROKE, float(times[-1]))
    return _event("stroke", now + float(pause), seconds, points=timed)


def _event(kind: str, start: float, seconds: float, **content: Any) -> Event:
    """In whole milliseconds, so that no sum of them depends on a machine's last digits."""
    return Event(kind=kind, start=round(start, 3), end=round(start + seconds, 3), **content)


def _numbers(given: Any, what: str) -> NDArray[np.float64]:
    try:
        values = np.array(given.tolist() if hasattr(given, "tolist") else given, dtype=float)
    except (TypeError, ValueError):
        raise Foul(f"gave {what} that is not numbers") from None
    if not np.isfinite(values).all():
        raise Foul(f"gave {what} with a NaN or infinite number")
    return values


def _on_canvas(values: NDArray[np.float64], what: str) -> NDArray[np.float64]:
    if len(astray := values[(values < 0) | (values > rules.SIZE)]):
        raise Foul(f"gave {what} off the canvas: {astray[0]:g} is outside 0 to {rules.SIZE}")
    return values
