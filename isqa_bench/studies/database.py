"""A study's SQLite file, which holds its `Ledger` of answers and its `Roster` of people."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError

from ..store.files import Unwritable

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

    The file is created or changed only if it is opened with `writable`.
    """

    def __init__(self, path: Path, writable: bool = False) -> None:
        self.path, self._lock, self._depth = path, threading.RLock(), 0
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
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Make changes that are all on disk, or all undone, when the outermost such block ends."""
        with self._locked():
            self._depth += 1
            try:
                if self._depth > 1:
                    yield self._connection
                else:
                    with self._connection:
                        yield self._connection
            finally:
                self._depth -= 1

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold the lock, and turn SQLite's exceptions into errors that name the file."""
        with self._lock:
            try:
                yield
            except (sqlite3.OperationalError, OSError) as error:
                raise Unwritable(
                    f"{self.path}: cannot be used ({error}). Every acknowledged answer is kept."
                ) from error
            except sqlite3.DatabaseError as error:
                raise InputError(f"{self.path} is damaged ({error}).") from error
