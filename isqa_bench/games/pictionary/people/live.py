"""Pictionary's referee for human play, where a move is known only after it has been made."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from ..dataset import Word
from ..episode import EVENT_FIELDS, Event
from ..referee import Game, IllegalMove, make_event
from ..roles import Guess, Move, Thumb
from ..rules import MIN_GUESS_SECONDS, ROLES, Rules

_DOT_SECONDS = 0.05  # the shortest duration of a drawer's move
_MAX_CLOCK_LAG = 1  # seconds that the clock may be behind the drawer's last move
_MAX_QUEUED = 6  # seconds that the guesser's moves may queue ahead of the clock


class LogEntry(TypedDict, total=False):
    """One step of a live episode, as the ledger stores it. The log restores it after a restart.

    An entry with `ready` says that a role pressed Start. One with only `at` says that the agent
    began to choose a move then. Any other is a role's `event`, which is None for a wait.
    """

    ready: str
    at: float
    role: str
    event: dict[str, Any] | None
    sources: list[str]
    source: str | None  # older ledgers have this in place of `sources`
    way: str
    ids: list[str]  # the ids of the messages that brought the move
    dried: dict[str, int]  # how many points were kept of an interrupted stroke, by its id


class LiveGame(Game):
    """A `Game` that accepts moves which people have already made.

    A drawer's move takes the time that it really took, and a guesser's takes at least the time
    that the rules give. No mark is refused for its timing, since the drawer has already seen
    it. Marks that arrive in a burst, as after a network cut, move the clock on by their durations.

    Attributes:
        open_stroke: The stroke that a person is in the middle of drawing.
        log: The steps that have not yet been saved. `replay` takes them back.
    """

    def __init__(self, rules: Rules, word: Word, words: Mapping[str, str], seed: int = 0) -> None:
        super().__init__(rules, word, words, seed)
        self.open_stroke: Event | None = None
        self.log: list[LogEntry] = []
        self._ended: dict[Event, None] = {}  # in the order in which pages were sent them
        self._drawer_turn_ended = -1.0
        self._rated_guess: int | None = None  # the guess that the agent's next thumb is for

    def has_turn(self, role: str) -> bool:
        """Return whether it is the role's turn, which it always is without `rules.turns`."""
        return self.free(role) < float("inf")

    def may_begin(self, role: str) -> bool:
        """Return whether a role may begin a move. In turns, the other's move must have ended."""
        if not self._rules.turns:
            return True
        [other] = set(ROLES) - {role}
        return self.has_turn(role) and self._busy_until[other] <= self.time

    @property
    def drawer_turn_is_up(self) -> bool:
        """Whether the drawer has used up a turn, and is not in the middle of a stroke."""
        used_up = self.time - self._turn_began >= self._rules.turn_seconds
        return self._rules.turns and self._turn == "drawer" and used_up and not self.open_stroke

    @property
    def finished_guesses(self) -> int:
        """The number of guesses that have been typed in full."""
        return sum(event.kind == "guess" and event.end <= self.time for event in self._events)

    def step_person(
        self,
        role: str,
        move: Move | None,
        duration: float = 0,
        *,
        finished: bool = True,
        on: int | None = None,
        seen: float | None = None,
    ) -> None:
        """Accept a move that a person has just made, or a pass if it is None.

        Args:
            duration: The seconds that the move took.
            finished: False for a stroke that is still being drawn.
            on: The index of the guess that a thumb rates, by default the latest.
            seen: The episode's time on the person's page as the move began. A drawer's move
                counts if it began in their turn, even if the turn has ended since.
        """
        began_in_turn = (
            role == "drawer" and move and seen is not None and seen <= self._drawer_turn_ended
        )
        if not (self.has_turn(role) or began_in_turn):
            raise IllegalMove("acted out of turn")
        if role == "guesser" and self._busy_until[role] > self.time + _MAX_QUEUED:
            raise IllegalMove("acted too fast")
        event = None
        if move:
            earliest = self._busy_until[role] if began_in_turn else self.free(role)
            event = self._person_event(role, move, duration, earliest, on)
        if role == "drawer":
            self.open_stroke = None if finished else event
            self.advance(round(event.end - _MAX_CLOCK_LAG, 3) if event else 0)
        if finished:
            self._add_event(role, event, [], "")

    def step_agent(self, role: str, move: Move | None, agent: str, guesses_seen: int) -> None:
        """Begin an agent's move. A thumb rates the last of the guesses that the agent had seen."""
        self._rated_guess = guesses_seen - 1 if guesses_seen and isinstance(move, Thumb) else None
        self.step(role, move, agent)

    def close_stroke(self) -> None:
        """End the open stroke at its last known point."""
        stroke, self.open_stroke = self.open_stroke, None
        self._add_event("drawer", stroke, [], "")

    def events_for(self, role: str) -> tuple[list[Event], list[Event]]:
        """Return the events that have ended, and what the role sees of those in progress.

        The first list only ever grows at its end, so a page can ask for just the new events.
        """
        self._ended.update({event: None for event in self._events if event.end <= self.time})
        in_progress = [event for event in self._events if event.end > self.time]
        if self.open_stroke:
            in_progress.append(self.open_stroke)
        visible = (event if event.role == role else event.until(self.time) for event in in_progress)
        return list(self._ended), list(filter(None, visible))

    def replay(self, entry: LogEntry) -> None:
        """Apply the event of a saved log entry, without logging it again."""
        fields = dict(entry["event"] or {})
        if fields.get("points"):
            fields["points"] = np.array(fields["points"], np.float32)
        if fields.get("box"):
            fields["box"] = tuple(fields["box"])
        event = Event(**fields) if fields else None
        sources = [*filter(None, [entry.get("source")]), *entry.get("sources", ())]
        self._add_event(entry["role"], event, sources, entry.get("way", ""))
        self.log.pop()

    def _person_event(
        self, role: str, move: Move, duration: float, earliest: float, on: int | None
    ) -> Event:
        if role == "drawer" and self.open_stroke:
            start = self.open_stroke.start
        else:
            start = max(self.time - duration, earliest)
        event = make_event(role, move, start, self._rules.pen)
        if role == "drawer":
            event = replace(event, end=round(start + max(duration, _DOT_SECONDS), 3))
            if isinstance(move, Thumb):
                return self._attach_thumb(event, self.finished_guesses - 1 if on is None else on)
            return event
        earliest_end = round(start + MIN_GUESS_SECONDS, 3) if isinstance(move, Guess) else event.end
        return replace(event, end=max(earliest_end, self.time))

    def _attach_thumb(self, thumb: Event, on: int) -> Event:
        """Place a thumb after the guess that it rates, even if a restart set the clock back."""
        guesses = [event for event in self._events if event.kind == "guess"]
        if not 0 <= on < len(guesses):
            raise IllegalMove("gave a thumb to no guess")
        delay = max(guesses[on].end - thumb.start, 0)
        start, end = round(thumb.start + delay, 3), round(thumb.end + delay, 3)
        return replace(thumb, start=start, end=end, on=on)

    def _add_event(self, role: str, event: Event | None, sources: list[str], way: str) -> None:
        if event and self._rated_guess is not None:
            event, self._rated_guess = replace(event, on=self._rated_guess), None
        was_drawers_turn = self.has_turn("drawer")
        super()._add_event(role, event, sources, way)
        if was_drawers_turn and not self.has_turn("drawer"):
            self._drawer_turn_ended = self.time
        fields = None
        if event:
            fields = {key: getattr(event, key) for key in EVENT_FIELDS}
            fields["points"] = None if event.points is None else event.points.tolist()
        self.log.append(LogEntry(at=self.time, role=role, event=fields, sources=sources, way=way))

    def _visible_events(self) -> tuple[Event, ...]:
        drawn_so_far = self.open_stroke and self.open_stroke.until(self.time)
        events = filter(None, (*super()._visible_events(), drawn_so_far))
        return tuple(sorted(events, key=lambda event: event.end))
