"""A study's SQLite file, which holds its `Ledger` of answers and its `Roster` of people."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError

from ..store.files import Unwritable

_LONGEST_WAIT = 0.08  # seconds for which changes wait for others to share their commit
_WAIT_IN_COMMITS = 4  # That wait is at most this many times as long as the last commit.

_TABLES = {
    "people": "number INTEGER PRIMARY KEY, name TEXT UNIQUE, token TEXT UNIQUE, party INTEGER, "
    "turns TEXT",
    "moves": "party INTEGER, place INTEGER, move TEXT",
    "answers": "party INTEGER, place INTEGER, facts TEXT, record BLOB, PRIMARY KEY (party, place)",
    "claims": "claim TEXT PRIMARY KEY, party INTEGER",
    "watched": "party INTEGER, place INTEGER, round INTEGER, seconds REAL, "
    "PRIMARY KEY (party, place, round)",
}
# A ledger from an earlier release lacks these, and is then read as if they were empty.
_ROSTER_TABLES = {
    "crowd": "party INTEGER PRIMARY KEY, platform_id TEXT UNIQUE, slot INTEGER",
    "visits": "person INTEGER PRIMARY KEY, time TEXT",
    "consent_texts": "digest TEXT PRIMARY KEY, text TEXT",
    "consents": "person INTEGER PRIMARY KEY, digest TEXT, time TEXT",
    "checks": "person INTEGER, number INTEGER, choice TEXT, passed INTEGER, "
    "PRIMARY KEY (person, number)",
    "withdrawn": "party INTEGER PRIMARY KEY",
}


class Database:
    """The open file. Any thread may use it, and another process may read the file meanwhile.

    The file is created or changed only if it is opened with `writable`. A commit takes tens of
    milliseconds on some disks, so busy threads share one. SQLite's write-ahead log would be faster,
    but is not safe on a network file system.
    """

    def __init__(self, path: Path, writable: bool = False) -> None:
        self.path, self._lock, self._depth = path, threading.RLock(), 0
        self._next_commit: Future[None] = Future()
        self._is_busy, self._commit_seconds = False, 0.0
        with self._locked():
            if writable:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o600)  # It holds the links' tokens and the platform's ids.
            self._connection = sqlite3.connect(path, timeout=30, check_same_thread=False)
            self._connection.executescript(self._schema() if writable else self._empty_tables())

    def _schema(self) -> str:
        tables = (_TABLES | _ROSTER_TABLES).items()
        return (
            "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; BEGIN;"
            + "".join(f"CREATE TABLE IF NOT EXISTS {name} ({columns});" for name, columns in tables)
            + "CREATE INDEX IF NOT EXISTS moves_of ON moves (party, place); COMMIT;"
        )

    def _empty_tables(self) -> str:
        missing = _ROSTER_TABLES.keys() - self.column("SELECT name FROM sqlite_master")
        return "".join(f"CREATE TEMP TABLE {name} ({_ROSTER_TABLES[name]});" for name in missing)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, query: str, *values: int | str) -> list[Any]:
        """Return the rows that a statement gives."""
        with self._locked():
            return self._connection.execute(query, values).fetchall()

    def column(self, query: str, *values: int | str) -> list[Any]:
        """Return the values of a query that has one column."""
        return [value for [value] in self.query(query, *values)]

    @contextmanager
    def transaction(self, at_once: bool = False) -> Iterator[sqlite3.Connection]:
        """Make changes that are all on disk, or all undone, when the outermost such block ends.

        If other threads are busy with the file, it first waits briefly for their changes, unless
        `at_once`. An error undoes all the changes that are waiting, and is raised in each thread.
        """
        with self._locked():
            commit, is_outermost = self._next_commit, self._depth == 0
            self._depth += 1
            try:
                yield self._connection
            except BaseException as error:
                self._roll_back(error)
                raise
            finally:
                self._depth -= 1
        if is_outermost:
            if self._is_busy and not at_once:
                wait([commit], min(_WAIT_IN_COMMITS * self._commit_seconds, _LONGEST_WAIT))
            self._commit(commit)

    def _commit(self, commit: Future[None]) -> None:
        """Make a commit, unless another thread has made it. Raise any error that undid it."""
        if not commit.done():
            with self._locked():
                if not commit.done():
                    self._is_busy, start = False, time.monotonic()
                    self._connection.commit()
                    self._commit_seconds, self._next_commit = time.monotonic() - start, Future()
                    commit.set_result(None)
        commit.result()

    def _roll_back(self, error: BaseException) -> None:
        commit, self._next_commit = self._next_commit, Future()
        commit.set_exception(self._unwritable(error))
        with suppress(sqlite3.Error, AttributeError):  # The file may have failed to open.
            self._connection.rollback()

    def _unwritable(self, cause: BaseException) -> Unwritable:
        return Unwritable(
            f"{self.path}: cannot be used ({cause}). Every acknowledged answer is kept."
        )

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold the lock, and turn SQLite's exceptions into errors that name the file."""
        if not self._lock.acquire(blocking=False):
            self._is_busy = True
            self._lock.acquire()
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            self._roll_back(error)  # SQLite may already have undone the waiting changes.
            if isinstance(error, sqlite3.OperationalError | OSError):
                raise self._unwritable(error) from error
            raise InputError(f"{self.path} is damaged ({error}).") from error
        finally:
            self._lock.release()
