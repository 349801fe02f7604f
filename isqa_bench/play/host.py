"""A study in progress: where each participant is, and what they may do there."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .design import Design
from .ledger import Person
from .protocol import MOST_PEOPLE
from .study import Study
from .task import Message, Refused, Seat, Task


class Host:
    """Its study begins, and its agents load, when they are first needed."""

    def __init__(self, design: Design, folder: Path) -> None:
        self.design, self.folder = design, folder
        self.study = design.resume(folder)
        self.people = (
            {each.token: each for each in self.study.ledger.people()} if self.study else {}
        )
        self._task: Task | None = None
        self._loading = threading.RLock()
        self._parties: dict[int, threading.Lock] = defaultdict(threading.Lock)

    @property
    def about(self) -> dict[str, Any]:
        protocol, task = self.design.protocol, self.design.task
        return {
            "task": task.name,
            "title": protocol.title or task.title,
            "instructions": protocol.instructions or task.instructions,
            "scripted": protocol.scripted,
        }

    def load(self) -> tuple[Study, Task]:
        with self._loading:
            self.study = self.study or self.design.begin(self.folder)
            self._task = self._task or self.design.task(self.design, self.study)
            return self.study, self._task

    def enrol(self) -> list[Person]:
        """One more party."""
        with self._loading:
            if len(self.people) >= MOST_PEOPLE:
                raise Refused(f"A study takes at most {MOST_PEOPLE:,} people.")
            size = self.design.task.party
            party = self.load()[0].enrol(len(self.people) // size, size)
            self.people.update({each.token: each for each in party})
            return party

    def state(self, person: Person, place: int = 0, since: int = 0) -> dict[str, Any]:
        """For a page that has seen `since` events of the turn at `place`."""
        with self._serving(person) as task:
            view = None
            while view is None:
                latest = task.ledger.latest(person.party)
                now = latest.place + 1 if latest else 0
                done = now == len(person.turns)
                view = {} if done else task.view(Seat(person, now, since * (now == place)))
        return {
            **self.about,
            "script": task.script,
            "id": person.name,
            "place": now,
            "total": len(person.turns),
            "outcome": latest and latest.facts.get("outcome"),
            "view": view,
        }

    def take(self, person: Person, message: Message) -> None:
        """The move is on disk when this returns."""
        with self._serving(person) as task:
            latest = task.ledger.latest(person.party)
            now = latest.place + 1 if latest else 0
            if message.place != now or now == len(person.turns):
                raise Refused("That turn is already over.")
            task.take(Seat(person, now), message)

    @contextmanager
    def _serving(self, person: Person) -> Iterator[Task]:
        _, task = self.load()
        with self._parties[person.party]:
            try:
                yield task
            except Refused:
                raise
            except Exception:
                task.forget(person.party)
                raise
