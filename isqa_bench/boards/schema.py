"""What a board's files may hold. They are JSON, and reading them runs no code."""

import hashlib
import json
from typing import Annotated, Any, ClassVar, Literal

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
    """A game's entries have `format`, `data`, a player for each of `roles`, and `rules`."""

    roles: ClassVar[tuple[str, ...]] = ROLES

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


class Replay(Model):
    """That the entry with this digest was replayed, and what further judges then measured."""

    digest: Name
    judges: dict[Name, Judged] = {}


class Replays(Model):
    """`replays.json`, by the entry's file name. Only `leaderboard --replay` writes it."""

    format: Literal[1]
    entries: dict[str, Replay]
