"""One game in progress. Its pages' requests drive its clock and its agent."""

import math
import secrets
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any

from ..moves import Move
from .live import LiveGame
from .messages import Action

_AWAY = 2  # seconds with no request from a person's page, after which the clock stands
_QUICK = 0.02  # how long a request waits for the agent's move, which a later one otherwise takes


@dataclass(frozen=True)
class Agent:
    """`think` starts it on the game as it stands, while the clock runs on."""

    role: str
    name: str
    think: Callable[[], Future[Move | None]]


class Match:
    """`ready` are the roles of the people who have pressed Start.

    `id` differs after a restart, which tells a page to ask for all the events again.
    """

    def __init__(self, game: LiveGame, people: Iterable[str], agent: Agent | None) -> None:
        self.game, self._agent = game, agent
        self._seen = dict.fromkeys(people, -math.inf)
        self._ticked = time.monotonic()
        self._thought: Future[Move | None] | None = None
        self._thought_on = 0  # how many guesses the agent had seen
        self.id = secrets.token_hex(4)
        self.ready: set[str] = set()
        self._taken: set[str] = set()  # the ids of whole moves
        self._ink: Action | None = None  # the last news of the wet stroke
        self._inked = 0.0  # the game's time when that came
        self._dried: dict[str, int] = {}  # how many points of an unfinished stroke are kept

    def restore(self, log: Iterable[dict[str, Any]]) -> None:
        """The agent thinks again wherever it did, to get its memory back. The log's moves stand."""
        for entry in log:
            if "ready" in entry:
                self.ready.add(entry["ready"])
                continue
            self.ready.update(self._seen)
            self.game.advance(entry["at"])
            if "event" in entry:
                self.game.redo(entry)
            elif self._agent:
                self._agent.think().result()
            self._taken.update(entry.get("ids", ()))
            self._dried.update(entry.get("dried", {}))

    @property
    def started(self) -> bool:
        return self.ready == self._seen.keys()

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

    def start(self, role: str) -> None:
        if role not in self.ready:
            self.ready.add(role)
            self.game.log.append({"ready": role})

    def take(self, role: str, action: Action) -> None:
        """A person's move, however often it is sent. One that breaks a rule raises `Foul`."""
        if action.id in self._taken:
            return
        if role == "drawer" and self._ink and (self._ink.id != action.id or not action.points):
            self._dry(self._ink)
        kept, whole = self._dried.get(action.id, 0), action.kind != "ink"
        if kept and len(action.points) <= kept:
            return
        new = action.without(kept)
        self.game.act(role, new.move(), new.took, whole=whole, on=new.on, seen=new.seen)
        if whole:
            self.game.log[-1]["ids"] = [action.id]
            self._taken.add(action.id)
        if role == "drawer":
            self._ink, self._inked = None if whole else action, self.game.time

    def notice_lifted_pen(self) -> None:
        """The drawer's page is there. If it has stopped sending its stroke, it was reloaded."""
        if self._ink and self.game.time > self._inked + _AWAY:
            self._dry(self._ink)

    def _dry(self, ink: Action) -> None:
        """Keep an unfinished stroke, since both seats have seen it. Its rest may yet come."""
        self.game.dry()
        self._ink, self._dried[ink.id] = None, len(ink.points)
        self.game.log[-1]["dried"] = {ink.id: len(ink.points)}

    def _let_think(self, agent: Agent) -> None:
        game = self.game
        if game.free(agent.role) > game.time:
            return
        if not self._thought:
            game.log.append({"at": game.time})
            self._thought, self._thought_on = agent.think(), game.guesses_ended
            wait([self._thought], _QUICK)
        if self._thought.done():
            move, self._thought = self._thought.result(), None
            game.step_after(self._thought_on, agent.role, move, agent.name)
