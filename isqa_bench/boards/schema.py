"""What a board's files may hold. They are JSON, and reading them runs no code."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue

from isqa_bench_registry.component import Component

from .pictures import SHOWN, checked_png

FORMAT = 1
MOST_TEXT = 1000

Name = Annotated[str, Field(min_length=1, max_length=200)]
Text = Annotated[str, Field(max_length=MOST_TEXT)]
Png = Annotated[str, AfterValidator(checked_png)]
Amount = Annotated[float, Field(ge=0, le=1e12)]
Values = list[Annotated[float, Field(ge=-1e12, le=1e12)]]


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
    summary: Text = ""
    notes: list[str] = []
    closed: bool = False
    show_pictures: bool = False
    data: Data
    needs_files: bool
    suite_params: dict[str, JsonValue] = {}
    rules_version: int | Name


class Board(AnyBoard):
    """That of a game with no format of its own."""

    game: Name
    package: Name | None
    grid: list[Annotated[float, Field(gt=0)]]
    rules: dict[str, JsonValue]


class Questions(Model):
    """`questions.json`: the id of each item, in order, and as `images` that of its unit."""

    ids: Annotated[list[str], Field(min_length=1)]
    images: list[str]


class Player(Model):
    name: Name
    version: Name
    weights: Name | None
    settings: dict[Name, JsonValue]
    marks: list[Name]

    @property
    def files(self) -> dict[str, str]:
        """Its settings that name a file or a folder, each of which stands as a digest."""
        texts = ((key, str(each)) for key, each in self.settings.items())
        return {key: each for key, each in texts if each.startswith(("sha256:", "path:"))}

    def key(self, kind: str) -> str:
        """One for each program, whatever its settings."""
        return " ".join(filter(None, [kind, self.name, self.version, (self.weights or "")[:16]]))

    def is_of(self, component: Component) -> bool:
        """Whether it has that one's version and weights."""
        weights = component.weights and component.weights.sha256
        return (self.version, self.weights) == (component.version, weights)


class About(Model):
    """What a player's declaration says of it."""

    summary: Text = ""
    authors: Text = ""
    paper: Text = ""
    code: Text = ""
    parameters: Annotated[int, Field(ge=0, le=10**15)] = 0
    trained_on: Text = ""
    pretrained: Annotated[list[Text], Field(max_length=20)] = []


class Picture(Model):
    png: Png
    caption: Text = ""


Pictures = Annotated[list[Picture], Field(max_length=SHOWN)]


class Example(Model):
    """An item that a board shows, with the picture that its players were given, if any."""

    title: Text
    png: Png | None = None


class Drawn(Model):
    """The pictures of a replay of the entry with this digest."""

    digest: Name
    pictures: Pictures


class Methods(Model):
    """`methods.json`: what a board's keeper has recorded, by player and by entry."""

    format: Literal[1] = 1
    players: dict[str, About] = {}
    examples: Annotated[list[Example], Field(max_length=SHOWN)] = []
    pictures: dict[str, Drawn] = {}


class Judged(Model):
    """`model` says what measured the distances: those of different models are never mixed."""

    model: Name
    distances: Values


class Measured(Model):
    """A metric's value for each item."""

    model: Name
    values: Values


class AnyEntry(Model):
    """One run. It has `format`, `data`, its players, `rules`, `play_seed` and `provenance`.

    `roles` names the fields that hold a player each, and `results` those that a replay makes anew.
    A stored entry may lack the `optional_rules`, so they name its method only where they are on.
    """

    roles: ClassVar[tuple[str, ...]] = ()
    optional_rules: ClassVar[tuple[str, ...]] = ()
    results: ClassVar[tuple[str, ...]]

    about: dict[Name, About] = {}  # by place
    pictures: Pictures = []

    @classmethod
    def seating(cls, players: dict[str, Any]) -> dict[str, Any]:
        """The fields for these players."""
        return players if cls.roles else {"team": players}

    @property
    def players(self) -> dict[str, Player]:
        return {role: getattr(self, role) for role in self.roles} or vars(self)["team"]

    @property
    def terms(self) -> dict[str, Any]:
        """Its rules, with their version."""
        return dict(vars(self)["rules"])

    @property
    def position(self) -> float:
        """On the ranking's axis, which is 1 where there is none."""
        axis = getattr(self, "axis", None)
        value = self.terms.get(axis, 0) if axis else 1
        return float(value) if isinstance(value, int | float) else 0.0

    @property
    def label(self) -> str:
        """What tells it from the other entries of its method."""
        return f"{axis[0]}{self.position}" if (axis := getattr(self, "axis", None)) else ""

    @property
    def manner(self) -> dict[str, str]:
        """What names its row beside the players."""
        return {}

    @property
    def is_oracle(self) -> bool:
        return bool(vars(self).get("oracle"))

    @property
    def claims(self) -> Mapping[str, object]:
        """Its game's traits of the team."""
        return {}

    @abstractmethod
    def outcomes(self) -> Sequence[object]:
        """Of each game, as far as a replay must match it."""

    @abstractmethod
    def amounts(self) -> dict[tuple[str, str], Sequence[float]]:
        """Its other results, by their name and the model that measured them."""

    def margin(self, name: str) -> float:
        """How far one of `amounts` may move in a replay, if that is more than the usual share."""
        return 0

    @abstractmethod
    def measures(self) -> dict[str, str]:
        """The model of each metric that it reports beside the basic ones."""

    @abstractmethod
    def completed_by(self, other: Self) -> Self:
        """With what only the other has measured."""

    def beyond(self, other: Self) -> dict[str, JsonValue]:
        """Its results that are not the other's."""
        own, theirs = (each.model_dump(include={*self.results}) for each in (self, other))
        return {key: value for key, value in own.items() if value != theirs[key]}

    def source(self, place: str) -> JsonValue:
        """Return the digest of an agent's code and tensors."""
        sources = vars(self)["provenance"].get("source")
        return sources.get(place) if isinstance(sources, dict) else None

    def marked(self, mark: str) -> bool:
        return any(mark in player.marks for player in self.players.values())

    def method(self) -> str:
        """Equal for entries that differ in nothing but their position."""
        players = [each.model_dump(exclude={"marks"}) for each in self.players.values()]
        axis = getattr(self, "axis", None)
        terms = ((k, e) for k, e in self.terms.items() if e or k not in self.optional_rules)
        return digest_of([players, {key: each for key, each in terms if key != axis}])

    def digest(self) -> str:
        """Fields at their default are left out, so that a later format's new ones change none."""
        return digest_of(self.model_dump(exclude_defaults=True))


class Entry(AnyEntry):
    """That of a game with no format of its own. `games` has a digest of each one's facts."""

    results: ClassVar[tuple[str, ...]] = ("scores", "games")

    format: Literal[1]
    data: Data
    team: dict[Name, Player]
    oracle: bool
    traits: dict[Name, JsonValue]
    rules: dict[Name, JsonValue]
    axis: Name | None
    play_seed: int
    provenance: dict[str, JsonValue]
    scores: dict[Name, Measured]
    games: list[Name]

    @property
    def claims(self) -> Mapping[str, object]:
        return self.traits

    def outcomes(self) -> Sequence[object]:
        return self.games

    def amounts(self) -> dict[tuple[str, str], Sequence[float]]:
        return {(name, each.model): each.values for name, each in self.scores.items()}

    def measures(self) -> dict[str, str]:
        return {name: each.model for name, each in self.scores.items()}

    def completed_by(self, other: Self) -> Self:
        return self.model_copy(update={"scores": other.scores | self.scores})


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
