"""What a board's files may hold. They are JSON, and reading them runs no code."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from ..store.finished import ROLES

FORMAT = 1

Name = Annotated[str, Field(min_length=1, max_length=200)]
Share = Annotated[float, Field(gt=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=1e12)]
Distances = list[Annotated[float, Field(ge=-1e12, le=1e12)]]


class Model(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True)


def digest_of(value: Any) -> str:
    """Of the content, however the file is laid out."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Data(Model):
    """`questions` is the digest of the board's `questions.json`."""

    suite: Name
    version: Name
    split: Name | None
    seed: int
    digest: Name
    questions: Name


class AnyBoard(Model):
    """`board.json`. Every field is described in docs/leaderboards.md."""

    format: Literal[1]
    title: Name
    notes: list[str] = []
    closed: bool = False
    data: Data
    needs_files: bool
    suite_params: dict[str, JsonValue] = {}
    rules_version: int


class Board(AnyBoard):
    rounds: Annotated[int, Field(ge=1)] = 2
    budgets: Annotated[list[Share], Field(min_length=1)]
    judged: Annotated[int, Field(ge=1)]
    ceilings: dict[str, list[float]] = {}
    chance_feedback: str = "random"


class Questions(Model):
    """`questions.json`: the id of each question, in order, and of its image."""

    ids: Annotated[list[str], Field(min_length=1)]
    images: list[str]


class Player(Model):
    name: Name
    version: Name
    weights: Name | None
    settings: dict[Name, JsonValue]
    marks: list[Literal["control", "unlimited", "held-out", "knows-list", "human"]]


class Terms(Model):
    version: int
    budget: Share
    rounds: Annotated[int, Field(ge=1, le=1000)]
    first_share: Share | None = None
    binary: bool = False
    shift: Annotated[int, Field(ge=0)] = 0


class Judged(Model):
    """`model` says what measured the distances: those of different models are never mixed."""

    model: Name
    distances: Distances


class AnyEntry(Model):
    """A game's entries have `format`, `data`, a player for each of `roles`, and `rules`.

    `results` names the fields that a replay makes anew.
    """

    roles: ClassVar[tuple[str, ...]] = ROLES
    results: ClassVar[tuple[str, ...]]

    @abstractmethod
    def outcomes(self) -> Sequence[object]:
        """Of each game, as far as a replay must match it."""

    @abstractmethod
    def amounts(self) -> dict[tuple[str, str], Sequence[float]]:
        """Its other results, by their name and the model that measured them."""

    @abstractmethod
    def measures(self) -> dict[str, str]:
        """The model of each further metric that it reports."""

    @abstractmethod
    def completed_by(self, other: Self) -> Self:
        """With what only the other has measured."""

    def beyond(self, other: Self) -> dict[str, JsonValue]:
        """Its results that are not the other's."""
        own, theirs = (each.model_dump(include={*self.results}) for each in (self, other))
        return {key: value for key, value in own.items() if value != theirs[key]}

    def source(self, role: str) -> JsonValue:
        """The digest of a player's code, and of the files that it read."""
        sources = vars(self)["provenance"].get("source")
        return sources.get(role) if isinstance(sources, dict) else None

    @property
    def players(self) -> dict[str, Player]:
        return {role: getattr(self, role) for role in self.roles}

    @property
    def label(self) -> str:
        """What tells it from the other entries of its method."""
        return ""

    def marked(self, mark: str) -> bool:
        return any(mark in player.marks for player in self.players.values())

    def method(self) -> str:
        """Equal for entries that differ in nothing but the budget."""
        players = [each.model_dump(exclude={"marks"}) for each in self.players.values()]
        return digest_of([players, vars(self)["rules"].model_dump(exclude={"budget"})])

    def digest(self) -> str:
        """Fields at their default are left out, so that a later format's new ones change none."""
        return digest_of(self.model_dump(exclude_defaults=True))


class Entry(AnyEntry):
    """One run. `pixels`, with five for each box, and `bits` are means over the questions."""

    results: ClassVar[tuple[str, ...]] = ("pixels", "bits", "judges", "accuracy", "answers")

    format: Literal[1]
    data: Data
    sender: Player
    receiver: Player
    feedback: Player
    oracle: bool
    rules: Terms
    play_seed: int
    provenance: dict[str, JsonValue]
    pixels: Amount
    bits: Amount | None
    judges: dict[Name, Judged]
    accuracy: list[Annotated[float, Field(ge=0, le=100)]]
    answers: list[str]

    @property
    def label(self) -> str:
        return f"b{self.rules.budget}"

    def outcomes(self) -> Sequence[object]:
        return self.answers

    def amounts(self) -> dict[tuple[str, str], Sequence[float]]:
        means = {"pixels": self.pixels, "bits": self.bits}
        return {
            **{(name, ""): [mean] for name, mean in means.items() if mean is not None},
            **{(name, each.model): each.distances for name, each in self.judges.items()},
        }

    def measures(self) -> dict[str, str]:
        return {name: each.model for name, each in self.judges.items()}

    def completed_by(self, other: Self) -> Self:
        bits = other.bits if self.bits is None else self.bits
        return self.model_copy(update={"bits": bits, "judges": other.judges | self.judges})


class Replay(Model):
    """What replays found of the entry with this digest.

    `judges` are those that the entry lacks. `whole` is None until all of it has been replayed, and
    then holds each of the replay's results that is not exactly the entry's.
    """

    digest: Name
    judges: dict[Name, Judged] = {}
    whole: dict[str, JsonValue] | None = None

    @classmethod
    def of(cls, entry: AnyEntry, replayed: AnyEntry) -> Self:
        return cls(digest=entry.digest(), whole=replayed.beyond(entry))


class Replays(Model):
    """`replays.json`, by the entry's file name. It is never edited by hand."""

    format: Literal[1]
    entries: dict[str, Replay]
