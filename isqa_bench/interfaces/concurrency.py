"""Playing several episodes at once, for agents that spend their time waiting for a service.

Each episode or batch gets a thread, but only one thread runs at a time. Another takes over only
inside `waiting`, so neither agents nor referees need to be thread-safe.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import islice
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import TypeVar

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")

_held: ContextVar["Lock | None"] = ContextVar("held", default=None)
_stops: ContextVar[tuple[Event, ...]] = ContextVar("stops", default=())


class Cancelled(BaseException):
    """Ends a thread whose result is no longer wanted. It is no agent's fault."""


@contextmanager
def waiting() -> Iterator[None]:
    """Let other episodes play during this block, which should only wait, such as for a reply.

    This has an effect if the agent has a `concurrency` above 1. `kit.ChatModel` does both itself.
    """
    if (lock := _held.get()) is None:
        yield
        return
    token = _held.set(None)
    lock.release()
    try:
        yield
    finally:
        lock.acquire()
        _held.reset(token)
    raise_if_cancelled()


def raise_if_cancelled() -> None:
    """End this thread if a sibling has failed or the command was interrupted."""
    if any(stop.is_set() for stop in _stops.get()):
        raise Cancelled


def concurrency_of(agents: Iterable[object]) -> int:
    """Return the highest `concurrency` of these agents or of their attributes, or else 1."""
    holders = [holder for agent in agents for holder in (agent, *_attributes(agent))]
    declared = (getattr(holder, "__dict__", {}).get("concurrency") for holder in holders)
    inherited = (getattr(type(holder), "concurrency", None) for holder in holders)
    return max([1, *(value for value in (*declared, *inherited) if isinstance(value, int))])


def _attributes(agent: object) -> list[object]:
    attributes = getattr(agent, "__dict__", {})
    return [*attributes.values(), *attributes.get("_modules", {}).values()]  # a network's parts


def taking_turns(
    play: Callable[[ItemT], ResultT], items: Iterable[ItemT], width: int
) -> Iterator[ResultT]:
    """Map `play` over up to `width` items at once, of which one runs while the others wait."""
    if width == 1:
        yield from map(play, items)
        return
    lock = _held.get() or Lock()

    def play_in_turn(item: ItemT) -> ResultT:
        with lock:
            _held.set(lock)
            raise_if_cancelled()
            return play(item)

    with waiting():
        try:
            yield from in_threads(play_in_turn, items, width)
        finally:
            with lock:  # after an interrupt, the thread that is running reaches its next wait
                pass


def in_threads(
    call: Callable[[ItemT], ResultT], items: Iterable[ItemT], width: int
) -> Iterator[ResultT]:
    """Map over up to `width` items in parallel, and yield the results in order.

    After a failure no call starts, and it is raised once the running calls have ended. The threads
    are daemons, since an executor's are joined at exit, and a stalled one would block Ctrl-C.
    """
    pending, stop = enumerate(items), Event()
    finished: SimpleQueue[tuple[int, ResultT] | BaseException] = SimpleQueue()

    def work(index: int, item: ItemT) -> None:
        _stops.set((*_stops.get(), stop))
        try:
            finished.put((index, call(item)))
        except BaseException as error:
            finished.put(error)  # before `stop`, so that the cause precedes any `Cancelled`
            stop.set()

    results: dict[int, ResultT] = {}
    failures: list[BaseException] = []
    running = yielded = 0
    try:
        while True:
            for task in () if failures else islice(pending, width - running):
                Thread(target=copy_context().run, args=(work, *task), daemon=True).start()
                running += 1
            while yielded in results:
                yield results.pop(yielded)
                yielded += 1
            if not running:
                break
            outcome, running = finished.get(), running - 1
            if isinstance(outcome, BaseException):
                failures.append(outcome)
            else:
                results[outcome[0]] = outcome[1]
    finally:
        stop.set()
    if failures:
        raise failures[0]
