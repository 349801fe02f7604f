"""A live Pictionary episode on the server. The pages' requests drive its clock and its agent."""

import math
import secrets
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from isqa_bench.studies.task import Message, Refused

from ..roles import Erase, Guess, Highlight, Move, Puzzled, Stroke, Thumb
from ..rules import MAX_TEXT_LENGTH
from .live import LiveGame, LogEntry

MAX_MESSAGE_POINTS = 1000

_AWAY_SECONDS = 2  # the clock pauses after this long with no request from a person's page
_AGENT_WAIT_SECONDS = 0.02  # a request's wait for the agent; a later request gets a slower move

_Seconds = Annotated[float, Field(ge=0, le=3600)]
_PointValue = Annotated[float, Field(ge=0, le=3600)]
_Point = Annotated[list[_PointValue], Field(min_length=3, max_length=3)]  # x, y and seconds


class Action(Message):
    """A person's move, as their page sends it.

    Attributes:
        kind: "ink" is a stroke so far, and "stroke" is the finished one, under the same `id`.
        points: For each point, x, y and the seconds since the stroke began.
        seconds: How long a guess took to type, or a box to drag.
        on: The index of the guess that a thumb rates.
        seen: The episode's time on the page as the move began.
    """

    id: Annotated[str, Field(max_length=40)]
    kind: Literal[
        "start", "ink", "stroke", "erase", "highlight", "up", "down", "guess", "?", "pass"
    ]
    points: Annotated[list[_Point], Field(max_length=MAX_MESSAGE_POINTS)] = []
    box: Annotated[list[float], Field(min_length=4, max_length=4)] | None = None
    text: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] = ""
    seconds: _Seconds = 0
    on: Annotated[int, Field(ge=0)] | None = None
    seen: _Seconds | None = None

    @property
    def duration(self) -> float:
        """The seconds that the move took."""
        return self.points[-1][2] if self.points else self.seconds

    def after(self, count: int) -> "Action":
        """Return the rest of a stroke, starting from the last of its first `count` points."""
        rest = self.points[max(count - 1, 0) :]
        start = rest[0][2] if count else 0
        return self.model_copy(update={"points": [[x, y, at - start] for x, y, at in rest]})

    def to_move(self) -> Move | None:
        """Return the move for the referee, or None for a pass."""
        match self.kind:
            case "ink" | "stroke":
                times = [at for _, _, at in self.points]
                return Stroke([[x, y] for x, y, _ in self.points], times)
            case "erase" | "highlight":
                if not self.box:
                    raise Refused("Mark a box.")
                left, top, right, bottom = self.box
                return (Erase if self.kind == "erase" else Highlight)((left, top, right, bottom))
            case "up" | "down":
                return Thumb(self.kind == "up")
            case "guess":
                return Guess(self.text)
            case "?":
                return Puzzled()
        return None


@dataclass(frozen=True)
class Partner:
    """The agent in the other seat. `request_move` sets it computing, while the clock runs on."""

    role: str
    name: str
    request_move: Callable[[], Future[Move | None]]


class Match:
    """A `LiveGame` with its real-time clock, the people who play it, and their agent partner.

    Attributes:
        ready: The roles of the people who have pressed Start.
        id: A random id. It changes with a restart, which tells a page to fetch all events again.
    """

    def __init__(self, game: LiveGame, human_roles: Iterable[str], partner: Partner | None) -> None:
        self.game, self._partner = game, partner
        self.id = secrets.token_hex(4)
        self.ready: set[str] = set()
        self._last_request = dict.fromkeys(human_roles, -math.inf)
        self._last_tick = time.monotonic()
        self._pending_move: Future[Move | None] | None = None
        self._guesses_seen = 0  # by the partner, as it began to compute the pending move
        self._accepted_ids: set[str] = set()
        self._ink: Action | None = None  # the latest message about the open stroke
        self._ink_time = 0.0  # the episode's time when that message came
        self._points_kept: dict[str, int] = {}  # of each interrupted stroke, by its id

    def restore(self, log: Iterable[LogEntry]) -> None:
        """Rebuild the episode from its saved log.

        The agent is called again wherever it was before, to rebuild its memory. The moves that
        count are those in the log, and then the one that the agent was still choosing.
        """
        for entry in log:
            if "ready" in entry:
                self.ready.add(entry["ready"])
                continue
            self.ready.update(self._last_request)
            self.game.advance(entry["at"])
            if "event" in entry:
                self.game.replay(entry)
                if self._partner and entry["role"] == self._partner.role:
                    self._pending_move = None
            elif self._partner:
                self._request_move(self._partner).result()
            self._accepted_ids.update(entry.get("ids", ()))
            self._points_kept.update(entry.get("dried", {}))

    @property
    def started(self) -> bool:
        """Whether every person has pressed Start."""
        return self.ready == self._last_request.keys()

    @property
    def running(self) -> bool:
        """Whether the clock runs, which it does while every person's page is making requests."""
        return self._pauses_at > self._last_tick

    @property
    def _pauses_at(self) -> float:
        return min(self._last_request.values()) + _AWAY_SECONDS

    def tick(self, role: str) -> None:
        """Note a request from a role's page, bring the clock up to now, and let the agent move."""
        now, game = time.monotonic(), self.game
        elapsed = min(now, self._pauses_at) - self._last_tick
        game.advance(round(game.time + max(elapsed, 0), 3))
        self._last_tick = now
        if role in self.ready:
            self._last_request[role] = now
        if self.running and not game.over:
            if "drawer" in self._last_request and game.drawer_turn_is_up:
                game.step_person("drawer", None)
            if self._partner:
                self._poll_partner(self._partner)

    def start(self, role: str) -> None:
        """Note that a role's person has pressed Start."""
        if role not in self.ready:
            self.ready.add(role)
            self.game.log.append(LogEntry(ready=role))

    def take(self, role: str, action: Action) -> None:
        """Apply a person's move once, however often it is sent, or raise `IllegalMove`."""
        if action.id in self._accepted_ids:
            return
        if role == "drawer" and self._ink and (self._ink.id != action.id or not action.points):
            self._interrupt_stroke(self._ink)
        kept, finished = self._points_kept.get(action.id, 0), action.kind != "ink"
        if kept and len(action.points) <= kept:
            return
        rest = action.after(kept)
        self.game.step_person(
            role, rest.to_move(), rest.duration, finished=finished, on=rest.on, seen=rest.seen
        )
        if finished:
            self.game.log[-1]["ids"] = [action.id]
            self._accepted_ids.add(action.id)
        if role == "drawer":
            self._ink = None if finished else action
            self._ink_time = self.game.time

    def close_abandoned_stroke(self) -> None:
        """End an open stroke that the drawer's page has stopped sending, as after a reload."""
        if self._ink and self.game.time > self._ink_time + _AWAY_SECONDS:
            self._interrupt_stroke(self._ink)

    def _interrupt_stroke(self, ink: Action) -> None:
        """Keep an unfinished stroke, since both seats have seen it. Its rest may still arrive."""
        self.game.close_stroke()
        self._ink = None
        self._points_kept[ink.id] = len(ink.points)
        # The stored key "dried" says how many of a stroke's points are already on the canvas.
        self.game.log[-1]["dried"] = {ink.id: len(ink.points)}

    def _poll_partner(self, partner: Partner) -> None:
        """Ask the agent for a move if its seat is free, and play that move once it is ready."""
        game = self.game
        if game.free(partner.role) > game.time:
            return
        if not self._pending_move:
            game.log.append(LogEntry(at=game.time))
            wait([self._request_move(partner)], _AGENT_WAIT_SECONDS)
        if self._pending_move and self._pending_move.done():
            move, self._pending_move = self._pending_move.result(), None
            game.step_agent(partner.role, move, partner.name, self._guesses_seen)

    def _request_move(self, partner: Partner) -> Future[Move | None]:
        self._pending_move = partner.request_move()
        self._guesses_seen = self.game.finished_guesses
        return self._pending_move
