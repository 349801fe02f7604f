"""`Task`, the interface by which a game says what participants see and do, and its messages."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Protocol

from pydantic import BaseModel, ConfigDict, Field

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import IsqaError, unknown

from ..interfaces.capabilities import supports
from ..interfaces.loading import working_games
from ..interfaces.suite import Dataset
from ..runner.options import Spec
from ..runner.plan import Plan
from ..store.chunks import Record
from ..store.finished import FinishedRun
from ..store.manifest import Manifest
from .ledger import Answer, Details, Person
from .study import Study

Rows = list[dict[str, object]]  # a table, in which a cell is a plain value or a `Score`
Seconds = Annotated[float, Field(ge=0, le=1e7)]


class Refused(IsqaError):
    """A move is not accepted. The participant reads the message, so it must give nothing away."""


def too_late(what: str) -> Refused:
    """Return the refusal of a move for a "turn" or a "round" that has ended."""
    return Refused(
        f"That {what} is already over, perhaps in another tab. What you just sent was not recorded."
    )


class Message(BaseModel):
    """The base of what a page sends. A subclass adds the fields of its task's move.

    Attributes:
        place: The index of the turn that the message is about.
        id: The id of the move. A page sends a move again until it gets a reply, so a task stores
            the id in the move's list `ids`, and a repeat then counts as accepted.
    """

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    place: Annotated[int, Field(ge=0, le=10**6)]
    id: Annotated[str, Field(max_length=40)] = ""


@dataclass(frozen=True)
class Sitting:
    """A participant at one of their turns.

    Attributes:
        place: The index of the turn.
        since: How many of the turn's events their page already has.
    """

    person: Person
    place: int
    since: int = 0

    @property
    def party(self) -> int:
        """The number of the participant's party."""
        return self.person.party

    @property
    def item(self) -> str:
        """The id of the turn's item."""
        return self.person.turns[self.place][0]

    @property
    def condition(self) -> int:
        """The index of the turn's condition."""
        return self.person.turns[self.place][1]


@dataclass(frozen=True)
class Setup:
    """What a study plays: its options as those of a run, its teams, and its opened items."""

    spec: Spec
    plan: Plan
    data: Dataset[Any]


@dataclass(frozen=True)
class StudyRuns:
    """A study's answers, and the runs that are built from them.

    Attributes:
        machine: For each team's index, its agents' run on the items that people answered.
        people: For each answer's party and place, the run that holds its episode.
    """

    study: Study
    answers: list[Answer]
    machine: dict[int, FinishedRun]
    people: dict[tuple[int, int], FinishedRun]

    def all(self) -> list[FinishedRun]:
        """Return each run once, with the participants' first."""
        return list(dict.fromkeys([*self.people.values(), *self.machine.values()]))


class Task(ABC):
    """What a study asks people to do. The class describes the task, and an instance serves it.

    The server makes one call at a time for each party.

    Attributes:
        name, title, instructions: What the lobby and the page say.
        game, suite: The game, and the default suite.
        takes: The seats and flags that a study may set.
        message: The type of the moves that the page sends.
        package, script: The package whose `static` folder has the page's script, and the script's
            name as `GAME/FILE.js`.
        party_size: How many people play together.
        lobby_items: How many items there are in the lobby, which has no study file.
        human_roles: The roles that no agent ever plays. If there are none, the agents first play
            all the items alone, as the baseline for people.
        all_judges: Whether `results` measures every distance metric by default.
        tables, legends: The names of the CSV files, and the legend of each table from `report`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    instructions: ClassVar[str]
    game: ClassVar[str]
    suite: ClassVar[str]
    takes: ClassVar[tuple[str, ...]]
    message: ClassVar[type[Message]]
    package: ClassVar[str]
    script: ClassVar[str]
    party_size: ClassVar[int] = 1
    lobby_items: ClassVar[int] = 20
    human_roles: ClassVar[tuple[str, ...]] = ()
    all_judges: ClassVar[bool] = False
    tables: ClassVar[tuple[str, ...]] = ("progress", "answers", "runs")
    legends: ClassVar[Mapping[str, str]] = {}

    def __init__(self, setup: Setup, study: Study) -> None:
        self.setup, self.study, self.ledger = setup, study, study.ledger

    @classmethod
    def defaults(cls, suite: Component) -> dict[str, object]:
        """Return the options whose defaults differ from a run's."""
        return {}

    @classmethod
    def adapt(cls, spec: Spec, suite: Component) -> Spec:
        """Return a new study's options, with any defaults that depend on the agents chosen."""
        return spec

    @classmethod
    def conditions(cls, teams: Sequence[Manifest]) -> list[list[int]]:
        """Group the teams' indices into conditions. By default each team is one."""
        return [[index] for index in range(len(teams))]

    @classmethod
    def warm_up(cls, setup: Setup, kind: str, agent: object) -> object:
        """Call an agent once before anyone plays, and return what it did as plain values."""
        return None

    @abstractmethod
    def view(self, seat: Sitting) -> Mapping[str, object] | None:
        """Return all that the page gets of a turn, as JSON, or None if the turn has just ended."""

    def review(self, seat: Sitting) -> Mapping[str, object] | None:
        """Return what the page gets of a turn that has ended."""
        return None

    @abstractmethod
    def take(self, seat: Sitting, message: Any) -> None:
        """Play and store a move, which has the type `self.message`, or raise `Refused`."""

    def add_answer(self, seat: Sitting, details: Details, record: Record | None = None) -> None:
        """Store the answer that ends a turn."""
        answer = Answer(seat.party, seat.place, seat.item, seat.condition, details, record)
        self.ledger.add_answer(answer)

    def forget(self, party: int) -> None:  # noqa: B027
        """Drop a party's state from memory, where after an error it may be ahead of the ledger."""

    @classmethod  # noqa: B027
    def add_metrics(cls, runs: StudyRuns) -> None:
        """Add to the runs any metrics that come from people's answers."""

    @classmethod
    def report(cls, runs: StudyRuns) -> dict[str, Rows]:
        """Return the task's own tables, by name."""
        return {}


class HasTasks(Protocol):
    """A game in which people can take a seat."""

    def tasks(self) -> Sequence[type[Task]]:
        """Return the game's task classes."""


def all_tasks() -> dict[str, type[Task]]:
    """Return the tasks of every installed game, by name."""
    games = (game for game in working_games()[0] if supports(game, HasTasks))
    return {task.name: task for game in games for task in game.tasks()}


def task_named(name: str) -> type[Task]:
    """Return a task, or raise an `InputError` that suggests the nearest names."""
    tasks = all_tasks()
    if name not in tasks:
        raise unknown("task", name, tasks)
    return tasks[name]
