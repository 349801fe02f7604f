"""Pictionary's referee, which checks each move, times it, and keeps the state of one episode.

It calls no agent and reads no clock, so runs, human studies and training can all drive it.
"""

import random
import reprlib
from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from isqa_bench.interfaces.seeds import derive_seed
from isqa_bench_registry.errors import IsqaError

from .dataset import Word
from .episode import Box, Episode, Event, segment_lengths
from .roles import Erase, Guess, Highlight, Move, Puzzled, Stroke, Thumb, View
from .rules import (
    CANVAS_SIZE,
    KEYS_PER_SECOND,
    MAX_STROKE_POINTS,
    MAX_TEXT_LENGTH,
    MIN_GUESS_SECONDS,
    MIN_STROKE_SECONDS,
    MOVE_SECONDS,
    ROLES,
    WAIT_SECONDS,
    Rules,
)

_ALLOWED_MOVES: dict[str, tuple[type, ...]] = {
    "drawer": (Stroke, Erase, Highlight, Thumb),
    "guesser": (Guess, Puzzled),
}


class IllegalMove(Exception):
    """A move breaks the rules. The message completes a sentence whose subject is the agent."""


class Game:
    """The state machine of one episode.

    `advance` the clock, and `step` a seat whenever it is `free`, until the episode is `over`. A
    seat does one thing at a time and everything takes time, so every episode ends.
    """

    def __init__(self, rules: Rules, word: Word, words: Mapping[str, str], seed: int = 0) -> None:
        self._rules, self._word, self._seed = rules, word, seed
        self._words = MappingProxyType(dict(words))
        self._events: list[Event] = []
        self._busy_until = dict.fromkeys(ROLES, 0.0)
        self._turn, self._turn_began = "drawer", 0.0
        self._end = float(rules.seconds)
        self._sources: dict[str, None] = {}
        self._way = ""
        self._agent_state: dict[tuple[str, bool], tuple[dict[str, object], random.Random]] = {}
        self.time = 0.0

    @property
    def word(self) -> Word:
        return self._word

    @property
    def over(self) -> bool:
        """Whether the time is up, or the word has been guessed."""
        return self.time >= self._end

    def free(self, role: str) -> float:
        """Return the time at which a seat may next act, or infinity during the other's turn."""
        if not self._rules.turns:
            return self._busy_until[role]
        return max(self._busy_until.values()) if role == self._turn else float("inf")

    def advance(self, time: float) -> None:
        """Move the clock on to `time`. It stops at the limit, or once a right guess is typed."""
        self.time = min(max(time, self.time), self._end)

    def view(self, role: str, decider: bool = False) -> View:
        """Return what a seat's agent sees now, or with `decider` what its decider sees.

        The decider has a separate `memory` and `rng`. It serves both seats, so it gets no word.
        """
        if (role, decider) not in self._agent_state:
            seed = derive_seed(role, decider, self._seed, self._word.id)
            self._agent_state[role, decider] = {}, random.Random(seed)
        memory, rng = self._agent_state[role, decider]
        return View(
            events=self._visible_events(),
            role=role,
            time=self.time,
            rules=self._rules,
            word=self._word.text if role == "drawer" and not decider else None,
            words=self._words,
            memory=memory,
            rng=rng,
        )

    def step(self, role: str, move: Move | None, agent: str = "") -> None:
        """Begin a move now, or a wait if `move` is None.

        An illegal move changes nothing, and raises an `IsqaError` that names `agent`.
        """
        try:
            self._require_free(role)
            event = None if move is None else make_event(role, move, self.time, self._rules.pen)
        except IllegalMove as error:
            culprit = f"{role} {agent}".strip()
            raise IsqaError(f"{culprit} {error} ({self.where}).") from error
        if isinstance(move, Stroke):
            sources = move.source if isinstance(move.source, list | tuple) else [move.source]
            self._add_event(role, event, [str(source) for source in sources if source], move.way)
        else:
            self._add_event(role, event, [], "")

    def episode(self) -> Episode:
        """Return the transcript so far. An unfinished stroke counts in part, other moves not."""
        return Episode(
            events=self._visible_events(),
            sample=self._word,
            seconds=self.time,
            limit=self._rules.seconds,
            sources=tuple(self._sources),
            way=self._way,
        )

    @property
    def where(self) -> str:
        """The episode and the time, as an error message names them."""
        return f"episode {self._word.id}, at {self.time:g} s"

    def _require_free(self, role: str) -> None:
        if self.over:
            raise IllegalMove("acted after the end of the episode")
        if self._busy_until[role] > self.time:
            raise IllegalMove("acted before its last action had ended")
        if self.free(role) > self.time:
            raise IllegalMove("acted out of turn")

    def _add_event(self, role: str, event: Event | None, sources: list[str], way: str) -> None:
        """Record a legal event, or a wait if it is None, and pass the turn if it is over."""
        self._sources.update(dict.fromkeys(sources))
        self._way = self._way or way
        end_of_wait = round(max(self.time, self._busy_until[role]) + WAIT_SECONDS, 3)
        self._busy_until[role] = end = event.end if event else end_of_wait
        if event:
            self._events.append(event)
            self._events.sort(key=lambda event: event.end)
            if event.text and self._word.matches(event.text):
                self._end = min(self._end, end)
        if role == "guesser":
            self._turn, self._turn_began = "drawer", end
        elif not event or end - self._turn_began >= self._rules.turn_seconds:
            self._turn = "guesser"

    def _visible_events(self) -> tuple[Event, ...]:
        return tuple(filter(None, (event.until(self.time) for event in self._events)))


def make_event(role: str, move: Move, now: float, pen_speed: float) -> Event:
    """Return the event of a move that begins `now`, or raise `IllegalMove`.

    Times are rounded to milliseconds, so that no sum of them depends on a machine's last digits.
    """
    if not isinstance(move, _ALLOWED_MOVES[role]):
        allowed = ", ".join(kind.__name__ for kind in _ALLOWED_MOVES[role])
        raise IllegalMove(f"gave {reprlib.repr(move)}, and may give only {allowed} or None")
    start, points, box, text = now, None, None, None
    if isinstance(move, Stroke):
        points, pause, seconds = _checked_stroke(move, pen_speed)
        kind, start = "stroke", now + pause
    elif isinstance(move, Guess):
        kind, text = "guess", _checked_text(move.text)
        seconds = max(MIN_GUESS_SECONDS, len(text) / KEYS_PER_SECOND)
    elif isinstance(move, Erase | Highlight):
        kind = "erase" if isinstance(move, Erase) else "highlight"
        box, seconds = _checked_box(move.box), MOVE_SECONDS[kind]
    else:
        kind = ("up" if move.up else "down") if isinstance(move, Thumb) else "?"
        seconds = MOVE_SECONDS[kind]
    end = round(start + seconds, 3)
    return Event(kind=kind, start=round(start, 3), end=end, points=points, box=box, text=text)


def _checked_stroke(move: Stroke, pen_speed: float) -> tuple[NDArray[np.float32], float, float]:
    """Return a legal stroke's timed points [N,3], the pause before it, and its duration."""
    points, pause = _finite_array(move.points, "a stroke"), _finite_array(move.pause, "a pause")
    if points.shape[1:] != (2,) or not 0 < len(points) <= MAX_STROKE_POINTS:
        raise IllegalMove(f"gave a stroke that is not 1 to {MAX_STROKE_POINTS:,} points of x and y")
    if pause.ndim or pause < 0:
        raise IllegalMove("gave a pause that is not a number of seconds")
    if not isinstance(move.way, str) or len(move.way) > MAX_TEXT_LENGTH:
        raise IllegalMove(f"gave a way that is not text of up to {MAX_TEXT_LENGTH} characters")
    _require_on_canvas(points, "a stroke")
    times = np.concatenate([[0], segment_lengths(points).cumsum() / pen_speed])
    if move.times is not None:
        times = _finite_array(move.times, "a stroke's times")
        if times.shape != (len(points),) or (np.diff(times, prepend=0) < 0).any():
            raise IllegalMove(
                "gave a stroke's times that are not one for each point, rising from 0"
            )
    timed = np.column_stack([points, times]).astype(np.float32)
    timed.flags.writeable = False
    return timed, float(pause), max(MIN_STROKE_SECONDS, float(times[-1]))


def _checked_text(text: object) -> str:
    """Return a legal guess's text, with "?" for any character that UTF-8 cannot hold."""
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_TEXT_LENGTH:
        raise IllegalMove(
            f"guessed {reprlib.repr(text)}, which is not text of 1 to {MAX_TEXT_LENGTH} characters"
        )
    return text.encode(errors="replace").decode()


def _checked_box(box: object) -> Box:
    corners = _finite_array(box, "a box")
    if corners.shape != (4,) or not (corners[:2] < corners[2:]).all():
        raise IllegalMove("gave a box that is not its left, top, right and bottom")
    _require_on_canvas(corners, "a box")
    return tuple(corners.round(2).tolist())


def _finite_array(values: object, what: str) -> NDArray[np.float64]:
    try:
        array = np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=float)
    except (TypeError, ValueError):
        raise IllegalMove(f"gave {what} that is not numbers") from None
    if not np.isfinite(array).all():
        raise IllegalMove(f"gave {what} with a NaN or infinite number")
    return array


def _require_on_canvas(coordinates: NDArray[np.float64], what: str) -> None:
    outside = coordinates[(coordinates < 0) | (coordinates > CANVAS_SIZE)]
    if len(outside):
        raise IllegalMove(
            f"gave {what} off the canvas: {outside[0]:g} is outside 0 to {CANVAS_SIZE}"
        )
