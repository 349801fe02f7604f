"""The referee for people, whose moves are known only once they are made."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..game.events import Event
from ..game.moves import Guess, Move
from ..game.referee import Game
from ..game.rules import LEAST_GUESS
from ..game.timing import Foul, event_of

_AHEAD = 6  # seconds: how far a seat's moves may queue beyond the clock


class LiveGame(Game):
    """A person's move runs from when they began it, and takes no less than the rules say.

    `wet` is the stroke that a person is in the middle of. `log` gains all that happens, as `redo`
    takes it.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.wet: Event | None = None
        self.log: list[dict[str, Any]] = []

    def has_turn(self, role: str) -> bool:
        return self.free(role) < float("inf")

    @property
    def turn_is_up(self) -> bool:
        """Of a drawer who plays in turns."""
        spent = self.time - self._turn_began >= self._rules.turn_seconds
        return self._rules.turns and self._turn == "drawer" and spent and not self.wet

    def act(self, role: str, move: Move | None, took: float = 0, whole: bool = True) -> None:
        """Take what a person has done in the last `took` seconds. With None they pass."""
        if not self.has_turn(role):
            raise Foul("acted out of turn")
        if self._free[role] > self.time + _AHEAD:
            raise Foul("acted too fast")
        event = None
        if move:
            start = max(self.time - took, self.free(role))
            if role == "drawer" and self.wet:
                start = self.wet.start
            event = event_of(role, move, start, self._rules.pen)
            least = round(start + LEAST_GUESS, 3) if isinstance(move, Guess) else event.end
            event = replace(event, end=max(least, self.time))
        if role == "drawer":
            self.wet = None if whole else event
        if whole:
            self._enter(role, event, "")

    def dry(self) -> None:
        """Keep a stroke that its page never finished, since the guesser has seen it."""
        if wet := self.wet:
            self.wet = None
            self._enter("drawer", replace(wet, end=max(wet.end, self.time)), "")

    def shown(self, role: str) -> tuple[list[Event], list[Event]]:
        """What has ended, which only grows; and what the seat sees of what has not."""
        going = [each for each in self._events if each.end > self.time]
        seen = (each if each.role == role else each.until(self.time) for each in going)
        wet = self._wet_so_far() if role == "guesser" else ()
        return [each for each in self._events if each.end <= self.time], [*filter(None, seen), *wet]

    def redo(self, entry: dict[str, Any]) -> None:
        event = entry["event"] and dict(entry["event"])
        if event and event["points"]:
            event["points"] = np.array(event["points"], np.float32)
        if event and event["box"]:
            event["box"] = tuple(event["box"])
        super()._enter(entry["role"], Event(**event) if event else None, entry["source"])

    def _enter(self, role: str, event: Event | None, source: str) -> None:
        super()._enter(role, event, source)
        stored = event and {
            **{key: getattr(event, key) for key in ("kind", "start", "end", "box", "text")},
            "points": None if event.points is None else event.points.tolist(),
        }
        self.log.append({"at": self.time, "role": role, "event": stored, "source": source})

    def _wet_so_far(self) -> tuple[Event, ...]:
        begun = self.wet and self.wet.until(self.time)
        return (replace(begun, end=self.time),) if begun else ()

    def _so_far(self) -> tuple[Event, ...]:
        return (*super()._so_far(), *self._wet_so_far())
