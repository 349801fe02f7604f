"""One game in progress. Its pages' requests drive its clock and its agent."""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any

from ..game.moves import Move
from .live import LiveGame

_AWAY = 2  # seconds with no request from a person's page, after which the clock stands
_QUICK = 0.02  # how long a request waits for the agent's move, which a later one otherwise takes


@dataclass(frozen=True)
class Agent:
    """`think` starts it on the game as it stands, while the clock runs on."""

    role: str
    name: str
    think: Callable[[], Future[Move | None]]


class Match:
    """`ready` are the roles of the people who have pressed Start, and `taken` their moves' ids."""

    def __init__(self, game: LiveGame, people: Iterable[str], agent: Agent | None) -> None:
        self.game, self._agent = game, agent
        self._seen = dict.fromkeys(people, -math.inf)
        self._ticked = time.monotonic()
        self._thought: Future[Move | None] | None = None
        self.ready: set[str] = set()
        self.taken: set[str] = set()
        self.drawing: str | None = None  # the id of the wet stroke

    def restore(self, log: Iterable[dict[str, Any]]) -> None:
        """The agent thinks again wherever it did, to get its memory back. The log's moves stand."""
        for entry in log:
            self.ready.update(self._seen)
            self.game.advance(entry["at"])
            if "event" in entry:
                self.game.redo(entry)
            elif self._agent:
                self._agent.think().result()
            self.taken.update(entry.get("ids", ()))

    @property
    def running(self) -> bool:
        return min(self._seen.values()) + _AWAY > self._ticked

    def tick(self, role: str) -> None:
        """A request has come from this seat's page."""
        now, game = time.monotonic(), self.game
        present = min(now, min(self._seen.values()) + _AWAY) - self._ticked
        game.advance(round(game.time + max(present, 0), 3))
        self._ticked = now
        if role in self.ready:
            self._seen[role] = now
        if self.running and not game.over:
            if "drawer" in self._seen and game.turn_is_up:
                game.act("drawer", None)
            if self._agent:
                self._let_think(self._agent)

    def _let_think(self, agent: Agent) -> None:
        game = self.game
        if not self._thought and game.free(agent.role) <= game.time:
            game.log.append({"at": game.time})
            self._thought = agent.think()
            wait([self._thought], _QUICK)
        if self._thought and self._thought.done():
            move, self._thought = self._thought.result(), None
            game.step(agent.role, move, agent.name)
