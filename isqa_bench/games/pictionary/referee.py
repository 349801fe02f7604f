"""The referee: a state machine for one game, which calls no player and reads no clock."""

import random
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from isqa_bench.interfaces.seeds import derive_seed
from isqa_bench_registry.errors import IsqaError

from .episode import Episode
from .events import Event
from .moves import Move, Stroke
from .rules import TICK, Rules
from .timing import Foul, event_of
from .views import View
from .words import Word

SEATS = ("drawer", "guesser")


class Game:
    """`advance` the clock, and `step` for a seat whenever it is `free`, until the game is `over`.

    A seat does one thing at a time, and everything takes time, so a game has an end.
    """

    def __init__(self, rules: Rules, word: Word, words: Mapping[str, str], seed: int = 0) -> None:
        self._rules, self._word, self._seed = rules, word, seed
        self._words = MappingProxyType(dict(words))
        self._events: list[Event] = []
        self._free = dict.fromkeys(SEATS, 0.0)
        self._turn, self._turn_began = "drawer", 0.0
        self._end = float(rules.seconds)
        self._sources: dict[str, None] = {}
        self._way = ""
        self._own: dict[tuple[str, bool], tuple[dict[str, Any], random.Random]] = {}
        self.time = 0.0

    @property
    def over(self) -> bool:
        return self.time >= self._end

    def free(self, role: str) -> float:
        """When a seat may next act. Infinity while it is the other's turn."""
        if not self._rules.turns:
            return self._free[role]
        return max(self._free.values()) if role == self._turn else float("inf")

    def advance(self, time: float) -> None:
        """The clock stops at the limit, or when a right guess has been typed."""
        self.time = min(max(time, self.time), self._end)

    def view(self, role: str, decider: bool = False) -> View:
        """A seat's decider has its own `memory` and `rng`. It serves both seats, so has no word."""
        if (role, decider) not in self._own:
            seed = derive_seed(role, decider, self._seed, self._word.id)
            self._own[role, decider] = {}, random.Random(seed)
        memory, rng = self._own[role, decider]
        return View(
            events=self._so_far(),
            role=role,
            time=self.time,
            rules=self._rules,
            word=self._word.text if role == "drawer" and not decider else None,
            words=self._words,
            memory=memory,
            rng=rng,
        )

    def step(self, role: str, move: Move | None, player: str = "") -> None:
        """Begin a move now, or with None a wait. One that breaks a rule changes nothing."""
        try:
            if self.over:
                raise Foul("acted after the end of the game")
            if self.free(role) > self.time:
                busy = self._free[role] > self.time
                raise Foul(f"acted {'before its last action had ended' if busy else 'out of turn'}")
            event = None if move is None else event_of(role, move, self.time, self._rules.pen)
        except Foul as foul:
            raise self.blame(f"{role} {player}".strip(), str(foul)) from foul
        if isinstance(move, Stroke):
            named = move.source if isinstance(move.source, list | tuple) else [move.source]
            self._enter(role, event, [str(each) for each in named if each], move.way)
        else:
            self._enter(role, event, [], "")

    def _enter(self, role: str, event: Event | None, sources: list[str], way: str) -> None:
        self._sources.update(dict.fromkeys(sources))
        self._way = self._way or way
        wait = round(max(self.time, self._free[role]) + TICK, 3)
        self._free[role] = end = event.end if event else wait
        if event:
            self._events.append(event)
            self._events.sort(key=lambda each: each.end)
            if event.text and self._word.matches(event.text):
                self._end = min(self._end, end)
        if role == "guesser":
            self._turn, self._turn_began = "drawer", end
        elif not event or end - self._turn_began >= self._rules.turn_seconds:
            self._turn = "guesser"

    def blame(self, who: str, cause: str) -> IsqaError:
        return IsqaError(f"{who} {cause} (game {self._word.id}, at {self.time:g} s).")

    def episode(self) -> Episode:
        """What has happened so far. Of an action that has not ended, only a stroke's ink counts."""
        return Episode(
            events=self._so_far(),
            sample=self._word,
            seconds=self.time,
            limit=self._rules.seconds,
            sources=tuple(self._sources),
            way=self._way,
        )

    def _so_far(self) -> tuple[Event, ...]:
        return tuple(filter(None, (each.until(self.time) for each in self._events)))
