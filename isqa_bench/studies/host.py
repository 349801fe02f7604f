"""A study that is being served: who is enrolled, which turn each party is at, and their moves."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, cast

from pydantic import Field

from .design import Design
from .ledger import Answer, Person
from .study import Study
from .study_file import MAX_PARTICIPANTS
from .task import Message, Refused, Seconds, Sitting, Task, too_late


class ScreenTime(Message):
    """A page's report of how long a round has been on screen. If `leaving`, it may be the last."""

    round: Annotated[int, Field(ge=1, le=10**6)]
    seconds: Seconds
    leaving: bool = False


class Host:
    """The server's side of one study. The study begins, and its agents load, when first needed.

    Attributes:
        study: The study, or None until it has begun.
        people: The participants, by token.
    """

    def __init__(self, design: Design, folder: Path) -> None:
        self.design, self.folder = design, folder
        self.study = design.resume(folder)
        people = self.study.ledger.people() if self.study else []
        self.people = {person.token: person for person in people}
        self._task: Task | None = None
        self._study_lock = threading.RLock()
        self._party_locks: dict[int, threading.Lock] = defaultdict(threading.Lock)
        # By party, place and round. The ledger gets a time only when its page is left.
        self._screen_times: dict[tuple[int, int, int], float] = {}

    @property
    def summary(self) -> dict[str, object]:
        """What the lobby and the top of a participant's page say about the study."""
        options, task = self.design.options, self.design.task
        return {
            "task": task.name,
            "title": options.title or task.title,
            "instructions": options.instructions or task.instructions,
            "scripted": options.scripted,
        }

    def load(self) -> tuple[Study, Task]:
        """Begin the study and load its agents, unless that is already done."""
        with self._study_lock:
            self.study = self.study or self.design.begin(self.folder)
            self._task = self._task or self.design.task(self.design.setup, self.study)
            return self.study, self._task

    def claimed(self, claim: str) -> list[Person]:
        """Return the party that was enrolled with a browser's claim, or an empty list."""
        return self._members(self.study.ledger.claimed_party(claim)) if self.study else []

    def enrol(self, claim: str = "") -> list[Person]:
        """Enrol and return a new party, or return the one that the claim already has."""
        with self._study_lock:
            if party := self.claimed(claim):
                return party
            if len(self.people) >= MAX_PARTICIPANTS:
                raise Refused(f"A study takes at most {MAX_PARTICIPANTS:,} people.")
            study, task = self.load()
            party = study.enrol(len(self.people) // task.party_size, task.party_size, claim)
            self.people.update({person.token: person for person in party})
            return party

    def state(self, person: Person, place: int = 0, since: int = 0) -> dict[str, object]:
        """Return the JSON for a page that is at the turn `place` and has `since` of its events."""
        with self._serving(person) as task:
            view = None
            while view is None:  # asking for a view may end a turn that is on a clock
                latest = task.ledger.latest_answer(person.party)
                current = _place_after(latest)
                seat = Sitting(person, current, since if current == place else 0)
                view = {} if current == len(person.turns) else task.view(seat)
            review = task.review(Sitting(person, current - 1)) if current > place else None
            round = cast(int, view.get("round", 1))
            screen_time = self._screen_time(task, (person.party, current, round))
        return {
            **self.summary,
            "script": task.script,
            "id": person.name,
            "place": current,
            "total": len(person.turns),
            "outcome": latest.details.get("outcome") if latest else None,
            "review": review,
            "partner": self._partner_token(person) if current == 0 else None,
            "watched": screen_time,
            "view": view,
        }

    def take(self, person: Person, message: Message) -> None:
        """Play a move, which is on disk when this returns. A repeated move changes nothing."""
        with self._serving(person) as task:
            current = _place_after(task.ledger.latest_answer(person.party))
            try:
                if message.place != current or current == len(person.turns):
                    raise too_late("turn")
                task.take(Sitting(person, current), message)
            except Refused:
                if not task.ledger.has_message(person.party, message.place, message.id):
                    raise

    def note_screen_time(self, person: Person, report: ScreenTime) -> float:
        """Return the longest time that any of the person's pages has reported for the round."""
        with self._serving(person) as task:
            if report.place >= len(person.turns):
                raise too_late("turn")
            key = person.party, report.place, report.round
            self._screen_times[key] = seconds = max(report.seconds, self._screen_time(task, key))
            if report.leaving:
                task.ledger.set_screen_time(*key, seconds)
            return seconds

    def _screen_time(self, task: Task, key: tuple[int, int, int]) -> float:
        return self._screen_times.get(key) or task.ledger.screen_time(*key)

    def _members(self, party: int | None) -> list[Person]:
        people = list(self.people.values())  # a copy, since another thread may be enrolling
        return [person for person in people if person.party == party]

    def _partner_token(self, person: Person) -> str | None:
        """Return the token that someone who took two seats in the lobby must pass on."""
        if not self.design.in_lobby:
            return None
        first, *others = self._members(person.party)
        return others[0].token if others and first == person else None

    @contextmanager
    def _serving(self, person: Person) -> Iterator[Task]:
        """Yield the task with the party's lock held. After an error, drop the party's state."""
        _, task = self.load()
        with self._party_locks[person.party]:
            try:
                yield task
            except Refused:
                raise
            except Exception:
                task.forget(person.party)
                raise


def _place_after(latest: Answer | None) -> int:
    return latest.place + 1 if latest else 0
