"""The pages that a participant must answer before going on: consent, and attention checks.

While one is open, the server sends no item and takes no move.
"""

import random
from typing import Annotated, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field

from .ledger import Person
from .roster import consent_digest
from .study import Study
from .study_file import AttentionCheck
from .task import Refused

_WORDS = ("apple", "bridge", "candle", "garden", "ladder", "pencil", "river", "window")
_CHOICES = 5


class Gate(TypedDict):
    """What the page shows. A reply names it by `id`: a consent's digest, or a check's number."""

    kind: Literal["consent", "check"]
    id: str
    text: str
    choices: list[str]


class GateReply(BaseModel):
    """A page's acceptance of the consent, or its `choice` in an attention check."""

    model_config = ConfigDict(extra="forbid", strict=True)

    id: Annotated[str, Field(max_length=64)] = ""
    choice: str = ""


def consent_gate(text: str) -> Gate:
    return Gate(kind="consent", id=consent_digest(text), text=text, choices=[])


def attention_checks(checks: int | list[AttentionCheck], seed: int) -> list[AttentionCheck]:
    """Return a study's own checks, or that many which say what to press."""
    if isinstance(checks, list):
        return checks
    rng, made = random.Random(seed), []
    for _ in range(checks):
        choices = rng.sample(_WORDS, _CHOICES)
        answer = rng.choice(choices)
        question = f"To show that you are reading, press the word “{answer}”."
        made.append(AttentionCheck(question=question, choices=choices, answer=answer))
    return made


class Gates:
    """A study's consent, which comes first, and its checks, which are spread among its items."""

    def __init__(self, study: Study, consent: str | None) -> None:
        self._roster, self._consent = study.roster, consent
        self._checks = study.terms["attention_checks"]
        first, count = len(study.terms["practice"]), len(self._checks)
        self._places = [first + n * len(study.items) // (count + 1) for n in range(1, count + 1)]

    def before(self, person: Person, place: int) -> Gate | None:
        """Return what a person must answer before the turn at `place`, if anything."""
        if place == len(person.turns):
            return None
        if self._consent and not self._roster.consent(person):
            return consent_gate(self._consent)
        number = len(self._roster.checks(person)) if self._checks else 0
        if number == len(self._checks) or place < self._places[number]:
            return None
        check = self._checks[number]
        return Gate(kind="check", id=str(number), text=check["question"], choices=check["choices"])

    def take(self, person: Person, place: int, reply: GateReply) -> None:
        """Store the reply to the open gate. A reply to any other changes nothing."""
        gate = self.before(person, place)
        if not gate or gate["id"] != reply.id:
            return
        if gate["kind"] == "consent":
            self._roster.add_consent(person, gate["text"])
        elif reply.choice in gate["choices"]:
            passed = reply.choice == self._checks[int(reply.id)]["answer"]
            self._roster.add_check(person, int(reply.id), reply.choice, passed)
        else:
            raise Refused("Press one of the choices.")
