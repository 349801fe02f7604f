"""The referee for people, whose moves are known only once they are made."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..events import Event
from ..moves import Guess, Move, Stroke, Thumb
from ..referee import SEATS, Game
from ..rules import LEAST_GUESS
from ..timing import Foul, event_of

_DOT = 0.05  # seconds: the least that a person's stroke takes
_LAG = 1  # seconds: how far the clock may be behind what a drawer has done
_AHEAD = 6  # seconds: how far a guesser's moves may queue beyond the clock
_STORED = ("kind", "start", "end", "box", "text", "on")


class LiveGame(Game):
    """A person's stroke takes its own time, and their other moves no less than the rules say.

    No mark is refused for its timing, since the drawer has already seen it. Marks that come in a
    burst, as after a network cut, move the clock on by the time that they took.

    `wet` is the stroke that a person is in the middle of. `log` gains all that happens, as `redo`
    takes it.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.wet: Event | None = None
        self.log: list[dict[str, Any]] = []
        self._shown: dict[Event, None] = {}
        self._drawer_stopped = -1.0  # when the drawer's last turn ended
        self._judged: int | None = None  # the guess that an agent's thumb is on

    def has_turn(self, role: str) -> bool:
        return self.free(role) < float("inf")

    def may_begin(self, role: str) -> bool:
        """In turns, only once the other seat's last action has ended."""
        [other] = set(SEATS) - {role}
        return not self._rules.turns or (self.has_turn(role) and self._free[other] <= self.time)

    @property
    def turn_is_up(self) -> bool:
        """Of a drawer who plays in turns."""
        spent = self.time - self._turn_began >= self._rules.turn_seconds
        return self._rules.turns and self._turn == "drawer" and spent and not self.wet

    @property
    def guesses_ended(self) -> int:
        return sum(each.kind == "guess" and each.end <= self.time for each in self._events)

    def act(
        self,
        role: str,
        move: Move | None,
        took: float = 0,
        *,
        whole: bool = True,
        on: int | None = None,
        seen: float | None = None,
    ) -> None:
        """Take what a person has done in the last `took` seconds. With None they pass.

        Their page showed the game at the time `seen`, so a drawer's turn may have ended meanwhile.
        """
        overtaken = role == "drawer" and move and seen is not None and seen <= self._drawer_stopped
        if not (self.has_turn(role) or overtaken):
            raise Foul("acted out of turn")
        if role == "guesser" and self._free[role] > self.time + _AHEAD:
            raise Foul("acted too fast")
        event = None
        if move:
            free = self._free[role] if overtaken else self.free(role)
            event = self._timed(role, move, took, free, on)
        if role == "drawer":
            self.wet = None if whole else event
            self.advance(round(event.end - _LAG, 3) if event else 0)
        if whole:
            self._enter(role, event, [], "")

    def step_after(self, guesses: int, role: str, move: Move | None, player: str) -> None:
        """An agent's move, which it chose when so many guesses had ended."""
        self._judged = guesses - 1 if guesses and isinstance(move, Thumb) else None
        self.step(role, move, player)

    def dry(self) -> None:
        """End the wet stroke where its ink ends."""
        wet, self.wet = self.wet, None
        self._enter("drawer", wet, [], "")

    def shown(self, role: str) -> tuple[list[Event], list[Event]]:
        """What has ended, which only grows at its end; and what the seat sees of what has not."""
        self._shown.update({each: None for each in self._events if each.end <= self.time})
        going = [*(each for each in self._events if each.end > self.time), self.wet]
        seen = (e if e.role == role else e.until(self.time) for e in filter(None, going))
        return [*self._shown], [*filter(None, seen)]

    def redo(self, entry: dict[str, Any]) -> None:
        event = entry["event"] and dict(entry["event"])
        if event and event["points"]:
            event["points"] = np.array(event["points"], np.float32)
        if event and event["box"]:
            event["box"] = tuple(event["box"])
        sources = [*filter(None, [entry.get("source")]), *entry.get("sources", ())]
        self._enter(entry["role"], Event(**event) if event else None, sources, entry.get("way", ""))
        self.log.pop()

    def _timed(self, role: str, move: Move, took: float, free: float, on: int | None) -> Event:
        wet = self.wet if role == "drawer" else None
        start = wet.start if wet else max(self.time - took, free)
        event = event_of(role, move, start, self._rules.pen)
        if isinstance(move, Stroke):
            return replace(event, end=round(start + max(took, _DOT), 3))
        if isinstance(move, Thumb):
            return self._thumb(event, self.guesses_ended - 1 if on is None else on)
        least = round(start + LEAST_GUESS, 3) if isinstance(move, Guess) else event.end
        return replace(event, end=max(least, self.time))

    def _thumb(self, event: Event, on: int) -> Event:
        """It follows its guess, though a restart may have set the clock back to before that."""
        guesses = [each for each in self._events if each.kind == "guess"]
        if not 0 <= on < len(guesses):
            raise Foul("gave a thumb to no guess")
        wait = max(guesses[on].end - event.start, 0)
        start, end = (round(each + wait, 3) for each in (event.start, event.end))
        return replace(event, start=start, end=end, on=on)

    def _enter(self, role: str, event: Event | None, sources: list[str], way: str) -> None:
        if event and self._judged is not None:
            event, self._judged = replace(event, on=self._judged), None
        drawing = self.has_turn("drawer")
        super()._enter(role, event, sources, way)
        if drawing and not self.has_turn("drawer"):
            self._drawer_stopped = self.time
        stored = event and {
            **{key: getattr(event, key) for key in _STORED},
            "points": None if event.points is None else event.points.tolist(),
        }
        self.log.append(
            {"at": self.time, "role": role, "event": stored, "sources": sources, "way": way}
        )

    def _so_far(self) -> tuple[Event, ...]:
        events = filter(None, (*super()._so_far(), self.wet and self.wet.until(self.time)))
        return tuple(sorted(events, key=lambda each: each.end))
