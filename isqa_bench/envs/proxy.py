"""Turning a game's loop, which calls its agents, into one that is stepped from outside.

The loop runs in a thread of its own, and waits whenever it calls a `Proxy`. Only one of the two
threads runs at a time.
"""

import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Generic, TypeVar

from isqa_bench_registry.errors import IsqaError

from ..channel.views import View
from ..interfaces.transcripts import MoveInPlay, current_move

ResultT = TypeVar("ResultT")
Respond = Callable[[View], object]  # makes a move from a view

_local = threading.local()  # In the loop's thread, `ask` passes a turn out and waits.


@dataclass(frozen=True)
class Turn:
    """A call to a proxy. `rows` names the episode or the image in each row of the view."""

    proxy: "Proxy"
    view: View
    rows: Sequence[str]


class Proxy:
    """The agent in a seat that an environment's user controls."""

    def __init__(self, kind: str, name: str) -> None:
        self.kind, self.name = kind, name
        self._last: tuple[MoveInPlay, Respond] | None = None

    def _act(self, view: View) -> object:
        move = current_move()
        assert move
        # Under a budget in bits, a sender is called again within one move, with other allowances.
        if not (self._last and self._last[0] is move):
            self._last = move, _local.ask(Turn(self, view, move.rows))
        return self._last[1](view)

    draw = read = request = pick = _act


class _Abandoned(BaseException):
    """Unwinds a loop whose episodes are no longer wanted. No game catches it."""


class SteppedLoop(Generic[ResultT]):
    """Runs one function at a time, up to its next call to a proxy or to its result."""

    def __init__(self) -> None:
        self._inbox = SimpleQueue[Callable[[], ResultT] | Respond | None]()
        self._outbox = SimpleQueue[Turn | ResultT | BaseException]()
        self._is_waiting = False
        self._thread = threading.Thread(
            target=_serve, args=(self._inbox, self._outbox), daemon=True
        )
        self._thread.start()
        self.close = weakref.finalize(self, _stop, self._inbox.put, self._thread)

    def start(self, play: Callable[[], ResultT]) -> Turn | ResultT:
        """Begin a function, and abandon any that is waiting."""
        if not self.close.alive:
            raise IsqaError("this environment is closed.")
        if self._is_waiting:
            self._inbox.put(None)
            self._outbox.get()
        return self.resume(play)

    def resume(self, message: Callable[[], ResultT] | Respond) -> Turn | ResultT:
        """Give the waiting proxy its move."""
        self._inbox.put(message)
        try:
            reply = self._outbox.get()
        except KeyboardInterrupt:  # The loop's reply must not be taken for that of a later call.
            self._is_waiting = isinstance(self._outbox.get(), Turn)
            raise
        self._is_waiting = isinstance(reply, Turn)
        if isinstance(reply, BaseException):
            raise reply
        return reply


def _serve(inbox: SimpleQueue[Callable[..., object] | None], outbox: SimpleQueue[object]) -> None:
    def ask(turn: Turn) -> Respond:
        outbox.put(turn)
        if (respond := inbox.get()) is None:
            raise _Abandoned
        return respond

    _local.ask = ask
    while play := inbox.get():
        try:
            outbox.put(play())
        except BaseException as error:
            outbox.put(error)


def _stop(send: Callable[[None], None], thread: threading.Thread) -> None:
    send(None)  # This abandons a function that is waiting.
    send(None)
    if thread is not threading.current_thread():
        thread.join()
