"""Counting one command's requests and their cost, and stopping it at its limits."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Lock

from filelock import FileLock

from isqa_bench_registry.errors import Halted

from ..store.files import writing

_RESUME_ADVICE = "Every reply is kept, and the same command carries on."
_LONGEST_FIRST_REQUEST = 600  # seconds, after which the worker that made it must have died
_thread_lock = Lock()  # a file lock is polled, so the threads of one process queue here first


@dataclass
class Usage:
    """What a command has used so far.

    Attributes:
        requests: The requests that have ended.
        in_flight: Those that have not, which are counted only under a limit.
        hits: The replies that came from the cache.
        dearest: The most that one reply has cost, in US dollars.
        unpriced: The replies whose cost is unknown, and which `usd` leaves out.
    """

    requests: int = 0
    in_flight: int = 0
    hits: int = 0
    tokens: int = 0
    usd: float = 0
    dearest: float = 0
    unpriced: int = 0


_unsaved: dict[Path, Usage] = defaultdict(Usage)  # by the ledger's file


@dataclass(frozen=True)
class Ledger:
    """A command's `Usage`, in a file that its workers share."""

    path: Path
    max_requests: int | None = None
    max_usd: float | None = None

    @property
    def has_limits(self) -> bool:
        return self.max_requests is not None or self.max_usd is not None

    def admit(self, count: int, is_paid: bool) -> int:
        """Return how many of `count` requests may start now, or raise `Halted` if none may.

        Each paid request in flight is assumed to cost as much as the dearest so far.
        """
        if not self.has_limits:
            return count
        if is_paid and self.max_usd is not None:
            deadline = time.monotonic() + _LONGEST_FIRST_REQUEST
            while time.monotonic() < deadline:  # until one reply shows what a request costs
                with self.updating() as usage:
                    if usage.requests or not usage.in_flight:
                        return self._admit(usage, count, is_paid)
                time.sleep(0.02)
        with self.updating() as usage:
            return self._admit(usage, count, is_paid)

    def _admit(self, usage: Usage, count: int, is_paid: bool) -> int:
        if self.max_requests is not None:
            count = min(count, self.max_requests - usage.requests - usage.in_flight)
            if count < 1:
                raise Halted(f"stopped at --max-requests {self.max_requests}. {_RESUME_ADVICE}")
        if is_paid and self.max_usd is not None:
            self._check_cost(usage, count, self.max_usd)
        usage.in_flight += count
        return count

    def settle(self, count: int, tokens: int = 0, usd: float | None = 0) -> None:
        """Record that some admitted requests have ended. `usd` is None if it is unknown."""
        with self.updating() as usage:
            usage.requests += count
            usage.in_flight -= count * self.has_limits
            usage.tokens += tokens
            usage.usd += usd or 0
            usage.dearest = max(usage.dearest, usd or 0)
            usage.unpriced += count * (usd is None)

    @staticmethod
    def _check_cost(usage: Usage, count: int, limit: float) -> None:
        if usage.unpriced:
            raise Halted("--max-usd cannot be kept, since the server does not count tokens.")
        if usage.usd + (usage.in_flight + count) * usage.dearest > limit * (1 + 1e-9):
            cause = f"since another request may cost ${usage.dearest:.4f}"
            raise Halted(f"stopped at --max-usd {limit:g}, {cause}. {_RESUME_ADVICE}")

    def read(self) -> Usage:
        with suppress(FileNotFoundError, NotADirectoryError):
            return Usage(**json.loads(self.path.read_bytes()))
        return Usage()

    @contextmanager
    def updating(self) -> Iterator[Usage]:
        """Yield the usage to add to. With no limit to keep, it stays in memory until `flush`."""
        with _thread_lock:
            with self._in_file() if self.has_limits else nullcontext(_unsaved[self.path]) as usage:
                yield usage

    def flush(self) -> None:
        """Add to the file what this process has used."""
        with _thread_lock:
            if unsaved := _unsaved.pop(self.path, None):
                with self._in_file() as usage:
                    for name in ("requests", "hits", "tokens", "usd", "unpriced"):
                        setattr(usage, name, getattr(usage, name) + getattr(unsaved, name))

    @contextmanager
    def _in_file(self) -> Iterator[Usage]:
        """Yield the file's usage under a lock, and save it unless the block raises an exception."""
        with writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_name(".lock")).acquire(poll_interval=0.002):
                yield (usage := self.read())
                draft = self.path.with_suffix(".tmp")
                draft.write_text(json.dumps(asdict(usage)))
                draft.replace(self.path)
