"""What a study stores about its participants: platform ids, consent, checks and withdrawals."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from .database import Database
from .ledger import Person


class CrowdSeat(NamedTuple):
    """A seat that was taken through a crowd's link. `slot` is its row of the Latin square."""

    party: int
    platform_id: str
    slot: int


class Consent(NamedTuple):
    """The SHA-256 of the text that a person accepted, and when they did."""

    digest: str
    time: str


def consent_digest(text: str) -> str:
    """Return the SHA-256 by which an acceptance names its text."""
    return hashlib.sha256(text.encode()).hexdigest()


class Roster:
    """The private part of the ledger's file. Whatever a method adds is on disk when it returns."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def crowd(self) -> list[CrowdSeat]:
        """Return the seats that were taken by platform id, in the order of arrival."""
        return [*map(CrowdSeat._make, self._database.query("SELECT * FROM crowd ORDER BY party"))]

    def party_of(self, platform_id: str) -> int | None:
        query = "SELECT party FROM crowd WHERE platform_id = ?"
        return next(iter(self._database.column(query, platform_id)), None)

    def add_seat(self, seat: CrowdSeat) -> None:
        self._insert("crowd", *seat)

    def first_visit(self, person: Person) -> str | None:
        """Return when a person first opened their link, if they have."""
        query = "SELECT time FROM visits WHERE person = ?"
        return next(iter(self._database.column(query, person.number)), None)

    def add_visit(self, person: Person) -> None:
        """Record a person's first visit. A later one changes nothing."""
        if not self.first_visit(person):
            self._insert("visits", person.number, _now())

    def consent(self, person: Person) -> Consent | None:
        query = "SELECT digest, time FROM consents WHERE person = ?"
        return next(map(Consent._make, self._database.query(query, person.number)), None)

    def add_consent(self, person: Person, text: str) -> None:
        """Record that a person has accepted a text, and keep that text."""
        with self._database.transaction():
            self._insert("consent_texts", consent_digest(text), text)
            self._insert("consents", person.number, consent_digest(text), _now())

    def checks(self, person: Person) -> list[bool]:
        """Return whether a person passed each attention check that they have answered."""
        query = "SELECT passed FROM checks WHERE person = ? ORDER BY number"
        return [*map(bool, self._database.column(query, person.number))]

    def add_check(self, person: Person, number: int, choice: str, passed: bool) -> None:
        self._insert("checks", person.number, number, choice, passed)

    def withdrawn(self) -> set[int]:
        """Return the parties whose data must be deleted, or has been."""
        return set(self._database.column("SELECT party FROM withdrawn"))

    def withdraw(self, party: int) -> None:
        self._insert("withdrawn", party)

    def erase(self, people: Sequence[Person]) -> None:
        """Delete these people's platform ids, visits, consent and checks."""
        with self._database.transaction() as connection:
            for person in people:
                connection.execute("DELETE FROM crowd WHERE party = ?", [person.party])
                for table in ("visits", "consents", "checks"):
                    connection.execute(f"DELETE FROM {table} WHERE person = ?", [person.number])

    def _insert(self, table: str, *row: int | str) -> None:
        """Add a row, unless its key is there already, so that a repeated request is harmless."""
        marks = ", ".join("?" * len(row))
        with self._database.transaction() as connection:
            connection.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
