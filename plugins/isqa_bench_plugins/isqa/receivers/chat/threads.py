"""Calls made side by side, which an interrupt does not wait for."""

from collections.abc import Callable, Sequence
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_in_threads(call: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """The first failure is raised at once, and no other call is begun after it.

    The threads are daemons. An executor's are joined at exit, where a stalled one would hang.
    """
    waiting, taking, stopped = enumerate(items), Lock(), Event()
    finished: SimpleQueue[tuple[int, R] | BaseException] = SimpleQueue()

    def work() -> None:
        while not stopped.is_set():
            with taking:
                taken = next(waiting, None)
            if taken is None:
                return
            try:
                finished.put((taken[0], call(taken[1])))
            except BaseException as error:
                stopped.set()
                finished.put(error)

    results: dict[int, R] = {}
    try:
        for _ in range(min(threads, len(items))):
            Thread(target=work, daemon=True).start()
        for _ in items:
            outcome = finished.get()
            if isinstance(outcome, BaseException):
                raise outcome
            results[outcome[0]] = outcome[1]
    finally:
        stopped.set()
    return [results[place] for place in range(len(items))]
