"""What a study asks people to do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import IsqaError

from ..store.finished import FinishedRun
from .ledger import Answer, Person
from .study import Study

if TYPE_CHECKING:
    from .design import Design

Rows = list[dict[str, Any]]
Seconds = Annotated[float, Field(ge=0, le=1e7)]


class Refused(IsqaError):
    """A move cannot be taken. A participant may read why, so the message holds no secret."""


def too_late(what: str) -> Refused:
    return Refused(
        f"That {what} is already over, perhaps in another tab. What you just sent was not recorded."
    )


class Message(BaseModel):
    """From a page, about the turn at this `place` of its person's order.

    A page repeats a move until it gets a reply. So a task stores a move's `id` with it, in a list
    of `ids`, and a repeat counts as taken.
    """

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    place: Annotated[int, Field(ge=0, le=10**6)]
    id: Annotated[str, Field(max_length=40)] = ""


class Watched(Message):
    """For how long a round has been on a screen. A page that is `leaving` may say no more."""

    round: Annotated[int, Field(ge=1, le=10**6)]
    seconds: Seconds
    leaving: bool = False


@dataclass(frozen=True)
class Sitting:
    """A person at one of their turns. Their page has seen `since` of its events."""

    person: Person
    place: int
    since: int = 0

    @property
    def party(self) -> int:
        return self.person.party

    @property
    def item(self) -> str:
        return self.person.turns[self.place][0]

    @property
    def condition(self) -> int:
        return self.person.turns[self.place][1]

    def facts(self, **own: Any) -> dict[str, Any]:
        """Of its answer. A game's has `people`, their names by role."""
        return {"item": self.item, "condition": self.condition, **own}


@dataclass(frozen=True)
class Collected:
    """A study's answers, with its agents' runs by team and its people's by each answer's turn."""

    study: Study
    answers: list[Answer]
    machine: dict[int, FinishedRun]
    people: dict[tuple[int, int], FinishedRun]


class Task(ABC):
    """The class describes a task, and an instance hosts it. A party's calls come one at a time.

    `takes` are its own options, `party` is how many play together, and `script` is its page's.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    instructions: ClassVar[str]
    takes: ClassVar[tuple[str, ...]]
    script: ClassVar[str]
    message: ClassVar[type[Message]]
    game: ClassVar[str]
    package: ClassVar[str]  # whose `static` folder has its script
    suite: ClassVar[str]
    party: ClassVar[int] = 1
    free_items: ClassVar[int] = 20  # how many it has with no study file
    unseated: ClassVar[tuple[str, ...]] = ()  # the roles that no agent plays in it
    every_judge: ClassVar[bool] = False
    tables: ClassVar[tuple[str, ...]] = ("answers", "runs")  # the names of its CSV files
    legends: ClassVar[Mapping[str, str]] = {}  # what its own tables mean

    def __init__(self, design: "Design", study: Study) -> None:
        self.design, self.study, self.ledger = design, study, study.ledger

    @classmethod
    def defaults(cls, suite: Component) -> dict[str, Any]:
        """Options that differ from a run's."""
        return {}

    @classmethod
    def conditions(cls, teams: Sequence[Mapping[str, Any]]) -> list[list[int]]:
        """From the description of each team."""
        return [[each] for each in range(len(teams))]

    @classmethod
    def warm_up(cls, design: "Design", kind: str, agent: object) -> object:
        """Call an agent before anyone plays, and return what it did, as plain values."""
        return None

    @abstractmethod
    def view(self, seat: Sitting) -> dict[str, Any] | None:
        """All that the seat's page gets of its turn, or None if the turn has just ended."""

    def review(self, seat: Sitting) -> dict[str, Any] | None:
        """What the seat's page gets of a turn that has ended."""
        return None

    @abstractmethod
    def take(self, seat: Sitting, message: Any) -> None:
        """Store a move, or raise `Refused`."""

    def forget(self, party: int) -> None:  # noqa: B027
        """Drop what is in memory of a party, which after a fault may be ahead of the ledger."""

    @classmethod  # noqa: B027
    def add_metrics(cls, found: Collected) -> None:
        """Give its runs the metrics that come from people's answers."""

    @classmethod
    def report(cls, found: Collected) -> dict[str, Rows]:
        """Its own tables, by name."""
        return {}
