"""A study's ledger: its participants' seats, and every move and answer that they gave."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, TypedDict

from ..store.chunks import Record, pack, unpack
from .database import Database

Turn = tuple[str, int]  # an item's id, and the index of the condition under which it is played


@dataclass(frozen=True)
class Person:
    """A participant.

    Attributes:
        name: An anonymous id, which results show.
        token: The secret in their link.
        party: The number of their party. People in one party play together.
        turns: The party's turns, in order. An index into this list is called a `place`.
    """

    number: int
    name: str
    token: str
    party: int
    turns: list[Turn]


class Details(TypedDict, total=False):
    """What a task stores with an answer. A task may add keys of its own."""

    people: dict[str, str]  # for an episode, the participants' names by role
    columns: dict[str, object]  # more columns for the episode's row of answers.csv
    outcome: dict[str, object]  # what the page shows once the turn is over
    ids: list[str]  # the ids of the messages that brought the answer
    skipped: str  # the agent's error, if the turn was skipped and so holds no answer


@dataclass(frozen=True)
class Answer:
    """A turn that a party has finished. If the turn was an episode, `record` holds it."""

    party: int
    place: int
    item: str
    condition: int
    details: Details
    record: Record | None = None


class Ledger:
    """Whatever a method adds is on disk by the time that it returns."""

    def __init__(self, database: Database) -> None:
        self._database, self._query = database, database.query

    def close(self) -> None:
        self._database.close()

    def people(self) -> list[Person]:
        """Return the participants, in the order in which they were enrolled."""
        rows = self._query("SELECT * FROM people ORDER BY number")
        return [
            Person(number, name, token, party, [*map(tuple, json.loads(turns))])
            for number, name, token, party, turns in rows
        ]

    def add_party(
        self, party: int, size: int, prefix: str, turns: Sequence[Turn], claim: str
    ) -> list[Person]:
        """Enrol `size` people, with random tokens and with names that start with `prefix`.

        A `claim` is the secret by which a browser finds the seat that it took in the lobby.
        """
        people = [
            Person(
                number=party * size + seat,
                name=f"{prefix}-{secrets.token_hex(4)}",
                token=secrets.token_urlsafe(16),
                party=party,
                turns=list(turns),
            )
            for seat in range(size)
        ]
        stored_turns = json.dumps(turns)
        rows = [
            (person.number, person.name, person.token, party, stored_turns) for person in people
        ]
        with self._database.transaction() as connection:
            connection.executemany("INSERT INTO people VALUES (?, ?, ?, ?, ?)", rows)
            if claim:
                connection.execute("INSERT INTO claims VALUES (?, ?)", (claim, party))
        return people

    def claimed_party(self, claim: str) -> int | None:
        """Return the party that was enrolled with a claim, if any."""
        rows = self._query("SELECT party FROM claims WHERE claim = ?", claim)
        return rows[0][0] if rows else None

    def moves(self, party: int, place: int) -> list[dict[str, Any]]:
        """Return the moves of one turn, in order. Each is the JSON that its task stored."""
        query = "SELECT move FROM moves WHERE party = ? AND place = ? ORDER BY rowid"
        return [json.loads(move) for [move] in self._query(query, party, place)]

    def add_moves(self, party: int, place: int, moves: Sequence[Mapping[str, object]]) -> None:
        rows = [(party, place, json.dumps(move)) for move in moves]
        with self._database.transaction() as connection:
            connection.executemany("INSERT INTO moves VALUES (?, ?, ?)", rows)

    def has_message(self, party: int, place: int, id: str) -> bool:
        """Return whether a move or the answer of a turn came in a message with this id."""
        rows = self._query("SELECT facts FROM answers WHERE party = ? AND place = ?", party, place)
        stored = [*self.moves(party, place), *(json.loads(facts) for [facts] in rows)]
        return bool(id) and any(id in entry.get("ids", ()) for entry in stored)

    def screen_time(self, party: int, place: int, round: int) -> float:
        """Return the seconds for which a round had been on screen when its page was last left."""
        query = "SELECT seconds FROM watched WHERE party = ? AND place = ? AND round = ?"
        rows = self._query(query, party, place, round)
        return rows[0][0] if rows else 0.0

    def set_screen_time(self, party: int, place: int, round: int, seconds: float) -> None:
        with self._database.transaction() as connection:
            row = party, place, round, seconds
            connection.execute("INSERT OR REPLACE INTO watched VALUES (?, ?, ?, ?)", row)

    def record(self, party: int, place: int) -> Record:
        """Return the episode of a finished turn."""
        query = "SELECT record FROM answers WHERE party = ? AND place = ?"
        [[record]] = self._query(query, party, place)
        return unpack(record, self._database.path)[0]

    def latest_answer(self, party: int) -> Answer | None:
        """Return a party's last answer, without loading its record."""
        query = (
            "SELECT party, place, facts FROM answers WHERE party = ? ORDER BY place DESC LIMIT 1"
        )
        rows = self._query(query, party)
        return self._answer(*rows[0]) if rows else None

    def latest_skips(self, party: int) -> int:
        """Return how many of a party's turns have been skipped since its last answer."""
        query = "SELECT facts FROM answers WHERE party = ? ORDER BY place DESC"
        details = map(json.loads, self._database.column(query, party))
        return len([*takewhile(lambda turn: "skipped" in turn, details)])

    def answers(self) -> list[Answer]:
        """Return every answer, by party and then by place."""
        rows = self._query("SELECT * FROM answers ORDER BY party, place")
        return [self._answer(*row) for row in rows]

    def erase(self, party: int) -> None:
        """Delete a party's moves, answers and times. Its anonymous seats stay."""
        with self._database.transaction() as connection:
            for table in ("moves", "answers", "watched", "claims"):
                connection.execute(f"DELETE FROM {table} WHERE party = ?", [party])

    def add_answer(self, answer: Answer) -> None:
        facts = {"item": answer.item, "condition": answer.condition, **answer.details}
        record = answer.record and pack([answer.record])
        row = answer.party, answer.place, json.dumps(facts), record
        with self._database.transaction() as connection:
            connection.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", row)

    def _answer(self, party: int, place: int, facts: str, packed: bytes | None = None) -> Answer:
        details = json.loads(facts)
        item, condition = details.pop("item"), details.pop("condition")
        record = unpack(packed, self._database.path)[0] if packed else None
        return Answer(party, place, item, condition, details, record)
