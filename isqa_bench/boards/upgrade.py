"""Read a board's files in any format, and convert older ones in memory. No file is rewritten.

Format 1 had one layout for ISQA, one for Pictionary and one for all other games. A replay mark
holds the digest of its entry as stored, so the models of format 1 below must never change.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from .schema import (
    FORMAT,
    About,
    Agent,
    Board,
    Changes,
    Data,
    Entry,
    Model,
    Name,
    Pictures,
    Replay,
    Replays,
    Scores,
    Summary,
    Text,
    Values,
    model_digest,
    read_json,
    validate,
)

_Amount = Annotated[float, Field(ge=0, le=1e12)]
_Share = Annotated[float, Field(gt=0, le=1)]


class _EntryV1(Model):
    """The keys that all three layouts of format 1 share."""

    format: Literal[1]
    data: Data
    play_seed: int
    provenance: dict[str, JsonValue]
    about: dict[Name, About] = {}
    pictures: Pictures = []

    def upgrade(self, board: Board) -> Entry:
        shared = {key: getattr(self, key) for key in _EntryV1.model_fields}
        shared |= {"format": FORMAT, "game": board.game, "package": board.package}
        return Entry.model_validate(shared | self.converted_fields())

    @abstractmethod
    def converted_fields(self) -> dict[str, object]:
        """Return the remaining fields of the current `Entry`."""


class _MeasuredV1(Model):
    model: Name
    values: Values


class _GenericEntryV1(_EntryV1):
    team: dict[Name, Agent]
    oracle: bool
    traits: dict[Name, JsonValue]
    rules: dict[Name, JsonValue]
    axis: Name | None
    scores: dict[Name, _MeasuredV1]
    games: list[Name]

    def converted_fields(self) -> dict[str, object]:
        kept = {key: getattr(self, key) for key in ("team", "oracle", "traits", "rules", "axis")}
        scores = {name: dict(measured) for name, measured in self.scores.items()}
        return {**kept, "scores": scores, "outcomes": self.games}


class _JudgedV1(Model):
    model: Name
    distances: Values

    def upgrade(self) -> Scores:
        return Scores(model=self.model, values=self.distances)


class _IsqaRulesV1(Model):
    version: int
    budget: _Share
    rounds: Annotated[int, Field(ge=1, le=1000)]
    first_share: _Share | None = None
    binary: bool = False
    shift: Annotated[int, Field(ge=0)] = 0
    jitter: Annotated[int, Field(ge=0)] = 0
    equal_weights: bool = False


class _IsqaEntryV1(_EntryV1):
    sender: Agent
    receiver: Agent
    feedback: Agent
    oracle: bool
    rules: _IsqaRulesV1
    pixels: _Amount
    bits: _Amount | None
    judges: dict[Name, _JudgedV1]
    accuracy: list[Annotated[float, Field(ge=0, le=100)]]
    answers: list[str]

    def converted_fields(self) -> dict[str, object]:
        judges = {name: judged.upgrade() for name, judged in self.judges.items()}
        means = {"pixels": self.pixels, "bits": self.bits}
        return {
            "team": {"sender": self.sender, "receiver": self.receiver, "feedback": self.feedback},
            "oracle": self.oracle,
            "traits": {},
            "rules": dict(self.rules),
            "axis": "budget",
            "summaries": {name: Summary(value=x) for name, x in means.items() if x is not None},
            "scores": {**judges, "accuracy": Scores(values=self.accuracy)},
            "outcomes": self.answers,
        }


class _PictionaryRulesV1(Model):
    version: int
    seconds: _Amount
    pen: _Amount
    turns: bool
    turn_seconds: _Amount


class _PooledV1(Model):
    model: Name
    value: float
    low: float | None
    high: float | None


class _PictionaryEntryV1(_EntryV1):
    drawer: Agent
    guesser: Agent
    decider: Agent
    shared: list[Name]
    rules: _PictionaryRulesV1
    metrics: dict[Name, _PooledV1]
    won_by: list[Annotated[int, Field(ge=0, le=10_000)]]
    seconds: list[_Amount]
    guesses: list[list[str]]
    ways: list[Text] = []

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if len(self.won_by) != len(self.guesses):
            raise ValueError("it is partial or padded: won_by and guesses differ in length")
        return self

    def converted_fields(self) -> dict[str, object]:
        wins = {
            name: Scores(values=[float(0 < guess <= limit) for guess in self.won_by])
            for name, limit in {"wr@5": 5, "wr@1": 1, "wr@3": 3, "wr": inf}.items()
        }
        outcomes = zip(self.guesses, self.won_by, strict=True)
        return {
            "team": {"drawer": self.drawer, "guesser": self.guesser, "decider": self.decider},
            "oracle": False,
            "traits": {"shared": self.shared},
            "rules": dict(self.rules),
            "axis": None,
            "summaries": {name: dict(pooled) for name, pooled in self.metrics.items()},
            "scores": {**wins, "seconds": Scores(values=self.seconds)},
            "outcomes": [{"guesses": guesses, "won_by": won_by} for guesses, won_by in outcomes],
            "labels": self.ways,
        }


class _ReplayV1(Model):
    digest: Name
    judges: dict[Name, _JudgedV1] = {}
    whole: dict[str, JsonValue] | None = None  # fields that replace the entry's


class _ReplaysV1(Model):
    format: Literal[1]
    entries: dict[str, _ReplayV1]


_LAYOUTS_V1: dict[str, type[_EntryV1]] = {"isqa": _IsqaEntryV1, "pictionary": _PictionaryEntryV1}


@dataclass(frozen=True)
class StoredEntry:
    """An entry in the current format, with the digest of its stored form and any older form."""

    entry: Entry
    digest: str
    original: _EntryV1 | None = None


def read_board(folder: Path) -> Board:
    """Read a board's `board.json`. The game does not have to be installed."""
    fields = read_json(path := folder / "board.json")
    if fields.get("format") == 1:
        fields["format"] = FORMAT
        if fields.setdefault("game", "isqa") in _LAYOUTS_V1:
            grid = fields.pop("budgets", [])
            fields = {"package": "isqa-bench", "grid": grid, "rules": {}, **fields}
    return validate(Board, fields, path)


def read_entry(path: Path, board: Board, max_bytes: int) -> StoredEntry:
    """Read one of a board's entries."""
    fields = read_json(path, max_bytes)
    if fields.get("format") != 1:
        entry = validate(Entry, fields, path)
        return StoredEntry(entry, model_digest(entry))
    original = validate(_LAYOUTS_V1.get(board.game, _GenericEntryV1), fields, path)
    return StoredEntry(original.upgrade(board), model_digest(original), original)


def read_replays(path: Path, board: Board, stored: Mapping[str, StoredEntry]) -> dict[str, Replay]:
    """Read a file of replay marks, and return those whose entries have not changed since."""

    def is_current(name: str, digest: str) -> bool:
        return name in stored and stored[name].digest == digest

    fields = read_json(path)
    if fields.get("format") != 1:
        marks = validate(Replays, fields, path).entries
        return {name: mark for name, mark in marks.items() if is_current(name, mark.digest)}
    return {
        name: _upgrade_replay(mark, stored[name], board, path)
        for name, mark in validate(_ReplaysV1, fields, path).entries.items()
        if is_current(name, mark.digest)
    }


def _upgrade_replay(mark: _ReplayV1, stored: StoredEntry, board: Board, path: Path) -> Replay:
    whole = None if mark.whole is None else Changes()
    if mark.whole and stored.original:
        replayed = validate(type(stored.original), dict(stored.original) | mark.whole, path)
        whole = Changes.between(stored.entry, replayed.upgrade(board))
    judges = {name: judged.upgrade() for name, judged in mark.judges.items()}
    return Replay(digest=mark.digest, judges=judges, whole=whole)
