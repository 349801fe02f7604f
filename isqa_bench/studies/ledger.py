"""Who takes part in a study and all that they have done, in SQLite: on disk once a call returns."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError

from ..store.chunks import Record, pack, unpack
from ..store.files import Unwritable

_TABLES = """
CREATE TABLE IF NOT EXISTS people (
    number INTEGER PRIMARY KEY, name TEXT UNIQUE, token TEXT UNIQUE, party INTEGER, turns TEXT
);
CREATE TABLE IF NOT EXISTS moves (party INTEGER, place INTEGER, move TEXT);
CREATE INDEX IF NOT EXISTS moves_of ON moves (party, place);
CREATE TABLE IF NOT EXISTS answers (
    party INTEGER, place INTEGER, facts TEXT, record BLOB, PRIMARY KEY (party, place)
);
CREATE TABLE IF NOT EXISTS claims (claim TEXT PRIMARY KEY, party INTEGER);
CREATE TABLE IF NOT EXISTS watched (
    party INTEGER, place INTEGER, round INTEGER, seconds REAL, PRIMARY KEY (party, place, round)
);
"""

Turn = tuple[str, int]  # an item's id, and the condition under which it is played


@dataclass(frozen=True)
class Person:
    """Those of one `party` play together, through the same `turns`."""

    number: int
    name: str
    token: str
    party: int
    turns: list[Turn]


@dataclass(frozen=True)
class Answer:
    """A party's finished turn at this `place` of its order. A game has a `record`."""

    party: int
    place: int
    facts: dict[str, Any]
    record: Record | None = None


class Ledger:
    """Any thread may use it, and another process may read it meanwhile."""

    def __init__(self, path: Path, hosting: bool = False) -> None:
        """Only one that is opened for `hosting` is created or changed."""
        self._path, self._lock = path, threading.Lock()
        with self._guarded():
            if hosting:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o600)  # it holds the links' tokens
            self._db = sqlite3.connect(path, timeout=30, check_same_thread=False)
            if hosting:
                self._db.executescript(f"PRAGMA synchronous = EXTRA; {_TABLES}")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def people(self) -> list[Person]:
        rows = self._ask("SELECT * FROM people ORDER BY number")
        return [
            Person(number, name, token, party, [*map(tuple, json.loads(turns))])
            for number, name, token, party, turns in rows
        ]

    def enrol(
        self, party: int, size: int, prefix: str, turns: Sequence[Turn], claim: str
    ) -> list[Person]:
        """A `claim` is the secret by which a browser finds the seat that it took in the lobby."""
        people = [
            Person(
                party * size + seat,
                f"{prefix}-{secrets.token_hex(4)}",
                secrets.token_urlsafe(16),
                party,
                list(turns),
            )
            for seat in range(size)
        ]
        rows = [(each.number, each.name, each.token, party, json.dumps(turns)) for each in people]
        with self._guarded(), self._db:
            self._db.executemany("INSERT INTO people VALUES (?, ?, ?, ?, ?)", rows)
            if claim:
                self._db.execute("INSERT INTO claims VALUES (?, ?)", (claim, party))
        return people

    def claimed(self, claim: str) -> int | None:
        """The party."""
        rows = self._ask("SELECT party FROM claims WHERE claim = ?", claim)
        return next((party for [party] in rows), None)

    def moves(self, party: int, place: int) -> list[dict[str, Any]]:
        query = "SELECT move FROM moves WHERE party = ? AND place = ? ORDER BY rowid"
        return [json.loads(move) for [move] in self._ask(query, party, place)]

    def add_moves(self, party: int, place: int, moves: Sequence[Mapping[str, Any]]) -> None:
        rows = [(party, place, json.dumps(each)) for each in moves]
        with self._guarded(), self._db:
            self._db.executemany("INSERT INTO moves VALUES (?, ?, ?)", rows)

    def has_taken(self, party: int, place: int, id: str) -> bool:
        """Whether a move or the answer of this turn came in a message with this id."""
        rows = self._ask("SELECT facts FROM answers WHERE party = ? AND place = ?", party, place)
        stored = [*self.moves(party, place), *(json.loads(facts) for [facts] in rows)]
        return bool(id) and any(id in each.get("ids", ()) for each in stored)

    def watched(self, party: int, place: int, round: int) -> float:
        query = "SELECT seconds FROM watched WHERE party = ? AND place = ? AND round = ?"
        return next((seconds for [seconds] in self._ask(query, party, place, round)), 0.0)

    def set_watched(self, party: int, place: int, round: int, seconds: float) -> None:
        with self._guarded(), self._db:
            row = party, place, round, seconds
            self._db.execute("INSERT OR REPLACE INTO watched VALUES (?, ?, ?, ?)", row)

    def record(self, party: int, place: int) -> Record:
        """Of a finished game."""
        query = "SELECT record FROM answers WHERE party = ? AND place = ?"
        [[record]] = self._ask(query, party, place)
        return unpack(record, self._path)[0]

    def latest(self, party: int) -> Answer | None:
        """Without its record."""
        query = "SELECT place, facts FROM answers WHERE party = ? ORDER BY place DESC LIMIT 1"
        found = (
            Answer(party, place, json.loads(facts)) for place, facts in self._ask(query, party)
        )
        return next(found, None)

    def answers(self) -> list[Answer]:
        rows = self._ask("SELECT * FROM answers ORDER BY party, place")
        return [
            Answer(party, place, json.loads(facts), record and unpack(record, self._path)[0])
            for party, place, facts, record in rows
        ]

    def add_answer(self, answer: Answer) -> None:
        record = answer.record and pack([answer.record])
        row = answer.party, answer.place, json.dumps(answer.facts), record
        with self._guarded(), self._db:
            self._db.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", row)

    def _ask(self, query: str, *values: int | str) -> list[Any]:
        with self._guarded():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.OperationalError, OSError) as error:
                raise Unwritable(
                    f"{self._path}: cannot be used ({error}). Every acknowledged answer is kept."
                ) from error
            except sqlite3.DatabaseError as error:
                raise InputError(f"{self._path} is damaged ({error}).") from error
