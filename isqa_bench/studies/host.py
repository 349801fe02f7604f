"""A study that is being served: who is enrolled, which turn each party is at, and their moves."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, cast

from pydantic import Field

from isqa_bench_registry.errors import IsqaError, describe

from ..interfaces.blame import PluginCrash
from .crowd import Crowd
from .design import Design
from .gates import Gate, GateReply, Gates, consent_gate
from .ledger import Answer, Details, Person
from .roster import CrowdSeat, consent_digest
from .study import Study
from .study_file import MAX_PARTICIPANTS
from .task import Message, Refused, Seconds, Sitting, Task, too_late

log = logging.getLogger(__name__)

_MOST_SKIPS_IN_A_ROW = 3  # After more, the agent is taken to be broken for every item.


class Withdrawn(IsqaError):
    """A request came from a participant whose data has been deleted."""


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
        crowd: For a study with `id_parameter`, its slots, once it is loaded.
    """

    def __init__(self, design: Design, folder: Path) -> None:
        self.design, self.folder = design, folder
        self.study = design.resume(folder)
        people = self.study.ledger.people() if self.study else []
        self.people = {person.token: person for person in people}
        self.crowd: Crowd | None = None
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
        if self.study and self._task:
            return self.study, self._task
        with self._study_lock:
            options = self.design.options
            self.study = self.study or self.design.begin(self.folder)
            if options.id_parameter and not self.crowd:
                self.crowd = Crowd(self.study, options, options.id_parameter)
            self._task = self._task or self.design.task(self.design.setup, self.study)
            return self.study, self._task

    def claimed(self, claim: str) -> list[Person]:
        """Return the seats that a browser has claimed, except that of a partner who has come."""
        if not self.study:
            return []
        party = self._members(self.study.ledger.claimed_party(claim))
        return party[:1] + [partner for partner in party[1:] if not self._has_come(partner)]

    def enrol(self, claim: str = "") -> list[Person]:
        """Enrol and return a new party, or return the seats that the claim already has."""
        with self._study_lock:
            if party := self.claimed(claim):
                return party
            if len(self.people) >= MAX_PARTICIPANTS:
                raise Refused(f"A study takes at most {MAX_PARTICIPANTS:,} people.")
            study, task = self.load()
            number = len(self.people) // task.party_size
            party = study.enrol(number, task.party_size, slot=number, claim=claim)
            self.people.update({person.token: person for person in party})
            return party

    def require_room(self, platform_id: str) -> None:
        """Raise `Refused` if this id has no seat, and the crowd's study is full."""
        study, _ = self.load()
        if self.crowd and study.roster.party_of(platform_id) is None:
            self.crowd.free_slot()

    def arrive(self, platform_id: str, reply: GateReply) -> Person | Gate:
        """Return the seat of a platform id. A newcomer gets one only by accepting the consent."""
        (study, _), consent = self.load(), self.design.options.consent
        assert self.crowd
        with self._study_lock:
            if (party := study.roster.party_of(platform_id)) is not None:
                return self._members(party)[0]
            slot, party = self.crowd.free_slot(), len(self.people)
            if consent and reply.id != consent_digest(consent):
                return consent_gate(consent)
            with study.database.transaction(at_once=True):  # Other newcomers wait for the lock.
                [person] = study.enrol(party, 1, slot)
                study.roster.add_seat(CrowdSeat(party, platform_id, slot))
                study.roster.add_visit(person)
                if consent:
                    study.roster.add_consent(person, consent)
            self.people[person.token] = person
            self.crowd.note_activity(party)
            return person

    def state(self, person: Person, place: int = 0, since: int = 0) -> dict[str, object]:
        """Return the JSON for a page that is at the turn `place` and has `since` of its events."""
        options = self.design.options
        with self._serving(person) as task:
            task.study.roster.add_visit(person)
            view = None
            while view is None:  # asking for a view may end a turn that is on a clock
                latest = task.ledger.latest_answer(person.party)
                current = _place_after(latest)
                seat = Sitting(person, current, since if current == place else 0)
                gate = self._gates(task).before(person, current)
                with self._skipping_on_fault(task, seat):
                    view = {} if gate or current == len(person.turns) else task.view(seat)
            skipped = latest is not None and "skipped" in latest.details
            has_review = current > place and not (skipped or gate)
            review = task.review(Sitting(person, current - 1)) if has_review else None
            round = cast(int, view.get("round", 1))
            screen_time = self._screen_time(task, (person.party, current, round))
        completion = {"code": options.completion_code, "url": options.completion_url}
        return {
            **self.summary,
            "script": task.script,
            "id": person.name,
            "place": current,
            "practice": len(task.study.terms["practice"]),
            "total": len(person.turns),
            "outcome": latest.details.get("outcome") if latest else None,
            "review": review,
            "skipped": skipped,
            "partner": self._partner_token(person),
            "watched": screen_time,
            "gate": gate,
            "completion": completion if current == len(person.turns) else None,
            "view": view,
        }

    def take(self, person: Person, message: Message) -> None:
        """Play a move, which is on disk when this returns. A repeated move changes nothing."""
        with self._serving(person) as task:
            seat = Sitting(person, _place_after(task.ledger.latest_answer(person.party)))
            try:
                if message.place != seat.place or seat.place == len(person.turns):
                    raise too_late("turn")
                if self._gates(task).before(person, seat.place):
                    raise Refused("Answer the page that comes before this one first.")
                with self._skipping_on_fault(task, seat):
                    task.take(seat, message)
            except Refused:
                if not task.ledger.has_message(person.party, message.place, message.id):
                    raise
            self._note_activity(person)

    def pass_gate(self, person: Person, reply: GateReply) -> None:
        """Store a person's consent, or their answer to an attention check."""
        with self._serving(person) as task:
            place = _place_after(task.ledger.latest_answer(person.party))
            self._gates(task).take(person, place, reply)
            self._note_activity(person)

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

    def _gates(self, task: Task) -> Gates:
        return Gates(task.study, self.design.options.consent)

    def _note_activity(self, person: Person) -> None:
        if self.crowd:
            self.crowd.note_activity(person.party)

    def _partner_token(self, person: Person) -> str | None:
        """Return the token that someone who took two seats in the lobby has yet to pass on."""
        if not self.design.in_lobby:
            return None
        first, *others = self._members(person.party)
        is_awaited = others and first == person and not self._has_come(others[0])
        return others[0].token if is_awaited else None

    def _has_come(self, person: Person) -> bool:
        """Return whether a person has opened their link. A party that has finished a turn has."""
        assert self.study
        return bool(
            self.study.roster.first_visit(person) or self.study.ledger.latest_answer(person.party)
        )

    @contextmanager
    def _skipping_on_fault(self, task: Task, seat: Sitting) -> Iterator[None]:
        """If an agent fails or breaks a rule, skip the turn, so that the person can go on."""
        try:
            yield
        except IsqaError as error:
            if type(error) not in (IsqaError, PluginCrash):
                raise
            if task.ledger.latest_skips(seat.party) >= _MOST_SKIPS_IN_A_ROW:
                raise
            log.error("error: %s The item %s is skipped.", describe(error), seat.item)
            task.forget(seat.party)
            task.add_answer(seat, Details(skipped=describe(error)))

    @contextmanager
    def _serving(self, person: Person) -> Iterator[Task]:
        """Yield the task with the party's lock held. After an error, drop the party's state."""
        study, task = self.load()
        if person.party in study.roster.withdrawn():
            raise Withdrawn("You have withdrawn from this study, and your answers are deleted.")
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
