"""A study in progress: where each participant is, and what they may do there."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .design import Design
from .ledger import Person
from .study import Study
from .study_file import MOST_PEOPLE
from .task import Message, Refused, Sitting, Task, Watched, too_late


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
        self._watched: dict[tuple[int, int, int], float] = {}  # ahead of the ledger's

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

    def claimed(self, claim: str) -> list[Person]:
        """The party that was enrolled with this claim, if one was."""
        return self._party(self.study.ledger.claimed(claim)) if self.study else []

    def enrol(self, claim: str = "") -> list[Person]:
        """One more party, unless the claim has one."""
        with self._loading:
            if party := self.claimed(claim):
                return party
            if len(self.people) >= MOST_PEOPLE:
                raise Refused(f"A study takes at most {MOST_PEOPLE:,} people.")
            size = self.design.task.party
            party = self.load()[0].enrol(len(self.people) // size, size, claim)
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
                view = {} if done else task.view(Sitting(person, now, since * (now == place)))
            review = task.review(Sitting(person, now - 1)) if now > place else None
            watched = self._seconds(task, (person.party, now, view.get("round", 1)))
        return {
            **self.about,
            "script": task.script,
            "id": person.name,
            "place": now,
            "total": len(person.turns),
            "outcome": latest and latest.facts.get("outcome"),
            "review": review,
            "partner": self._invited(person) if now == 0 else None,
            "watched": watched,
            "view": view,
        }

    def take(self, person: Person, message: Message) -> None:
        """The move is on disk when this returns."""
        with self._serving(person) as task:
            latest = task.ledger.latest(person.party)
            now = latest.place + 1 if latest else 0
            try:
                if message.place != now or now == len(person.turns):
                    raise too_late("turn")
                task.take(Sitting(person, now), message)
            except Refused:
                if not task.ledger.has_taken(person.party, message.place, message.id):
                    raise

    def watch(self, person: Person, told: Watched) -> float:
        """The longest time that any of the person's pages has told of, for that round."""
        with self._serving(person) as task:
            if told.place >= len(person.turns):
                raise too_late("turn")
            key = person.party, told.place, told.round
            self._watched[key] = seconds = max(told.seconds, self._seconds(task, key))
            if told.leaving:
                task.ledger.set_watched(*key, seconds)
            return seconds

    def _seconds(self, task: Task, key: tuple[int, int, int]) -> float:
        return self._watched.get(key) or task.ledger.watched(*key)

    def _party(self, party: int | None) -> list[Person]:
        return [each for each in [*self.people.values()] if each.party == party]

    def _invited(self, person: Person) -> str | None:
        """The token that whoever took two seats in the lobby must pass on."""
        first, *others = self._party(person.party) if self.design.free else [person]
        return others[0].token if others and first == person else None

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
