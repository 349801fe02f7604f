"""The JSON files of a board, which are the same for every game. Reading them runs no code.

docs/how-to/leaderboards.md describes every key. `upgrade` converts the files of older formats.
"""

import base64
import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from PIL import Image
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PlainSerializer,
    ValidationError,
    model_validator,
)

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, describe

from ..store.files import write_atomically

FORMAT: Literal[2] = 2
MAX_TEXT = 1000
EXAMPLES = 3  # the number of items of which a board shows pictures
MAX_PNG_BYTES, MAX_PNG_SIDE = 16_000, 256
MAX_FILE_BYTES = 64_000_000
FILE_PREFIXES = ("sha256:", "path:")  # how a stored setting starts if it named a file
NO_AXIS = 1.0  # the position of every entry of a game that has no axis


def checked_png(text: str) -> str:
    """Return base 64 text if it holds a complete PNG within the limits, or raise a ValueError."""
    try:
        content = base64.b64decode(text, validate=True)
        if len(content) <= MAX_PNG_BYTES:
            with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
                if max(image.size) <= MAX_PNG_SIDE:
                    image.load()
                    return text
    except Image.DecompressionBombError:
        pass
    except (ValueError, OSError, SyntaxError) as error:
        raise ValueError("the picture is not a whole PNG in base 64") from error
    raise ValueError(f"the picture is oversized: over {MAX_PNG_BYTES:,} bytes or {MAX_PNG_SIDE} px")


def _shortest(values: list[float]) -> list[int | float]:
    return [int(value) if value.is_integer() else value for value in values]


Name = Annotated[str, Field(min_length=1, max_length=200)]
DisplayName = Annotated[str, Field(max_length=60)]
FolderName = Annotated[str, Field(pattern=r"^[\w+@-][\w+@. -]*$", max_length=200)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Png = Annotated[str, AfterValidator(checked_png)]
Values = list[Annotated[float, Field(ge=-1e12, le=1e12)]]
Outcome = str | dict[str, JsonValue]


class Model(BaseModel):
    """The base of all models of a board's files: strict, immutable, and without unknown keys."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True)


class Data(Model):
    """The data that a board's entries played. `questions` is the digest of `questions.json`."""

    suite: Name
    version: Name
    split: Name | None
    seed: int
    digest: Name
    questions: Name


class Board(Model, extra="allow"):
    """`board.json`. Any further keys belong to the game, whose `EntryAdapter` validates them.

    Attributes:
        superseded_by: The folder name of the board that replaces this one, in the same folder.
        rank_pairs_apart: Whether pairs that trained together get a ranking of their own.
        display_names: What the pages call an agent, by its registered name.
        sources: Where to get the files that commands need, by "data", "reference" or a setting.
        package: The distribution that provides the game.
        grid: The values of the ranking's axis at which a method must be played.
        rules: The rules of the ranked rows. An entry under other rules is an ablation.
    """

    format: Literal[2]
    title: Name
    summary: Text = ""
    notes: list[str] = []
    closed: bool = False
    show_pictures: bool = False
    superseded_by: FolderName | None = None
    rank_pairs_apart: bool = False
    display_names: dict[Name, DisplayName] = {}
    sources: dict[Name, Text] = {}
    game: Name
    package: Name | None
    data: Data
    needs_files: bool
    suite_params: dict[str, JsonValue] = {}
    rules_version: int | Name
    grid: list[Annotated[float, Field(gt=0)]]
    rules: dict[str, JsonValue]


class Questions(Model, extra="allow"):
    """`questions.json`: the id of each item and, as `images`, of its cluster.

    A game may add further lists of labels, with one for each item.
    """

    __pydantic_extra__: dict[str, list[str]]

    ids: Annotated[list[str], Field(min_length=1)]
    images: list[str]

    @property
    def labels(self) -> Mapping[str, list[str]]:
        return self.__pydantic_extra__

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if any(len(values) != len(self.ids) for values in (self.images, *self.labels.values())):
            raise ValueError("its lists differ in length")
        return self


class Agent(Model):
    """The agent in one role of an entry's team."""

    name: Name
    version: Name
    weights: Name | None
    settings: dict[Name, JsonValue]
    marks: list[Name]

    @property
    def files(self) -> dict[str, str]:
        """The settings that name a file or a folder, which are stored as digests."""
        texts = ((key, str(value)) for key, value in self.settings.items())
        return {key: text for key, text in texts if text.startswith(FILE_PREFIXES)}

    def key(self, kind: str) -> str:
        """Return a key for this version and these weights, whatever the settings."""
        return " ".join(filter(None, [kind, self.name, self.version, (self.weights or "")[:16]]))

    def matches(self, component: Component) -> bool:
        """Return whether an installed component has this agent's version and weights."""
        weights = component.weights and component.weights.sha256
        return (self.version, self.weights) == (component.version, weights)


class About(Model):
    """What an agent's declaration says about it."""

    summary: Text = ""
    authors: Text = ""
    paper: Text = ""
    code: Text = ""
    parameters: Annotated[int, Field(ge=0, le=10**15)] = 0
    trained_on: Text = ""
    pretrained: Annotated[list[Text], Field(max_length=20)] = []


class Picture(Model):
    """What a team made of one example item."""

    png: Png
    caption: Text = ""


Pictures = Annotated[list[Picture], Field(max_length=EXAMPLES)]


class Example(Model):
    """An item that a board shows, with the picture that all teams were given, if any."""

    title: Text
    png: Png | None = None


class ReplayedPictures(Model):
    """The pictures from a replay of the entry with this digest."""

    digest: Name
    pictures: Pictures


class Methods(Model):
    """`methods.json`: what the board's maintainer has recorded, by agent and by entry."""

    format: Literal[1] = 1
    players: dict[str, About] = {}
    examples: Annotated[list[Example], Field(max_length=EXAMPLES)] = []
    pictures: dict[str, ReplayedPictures] = {}
    dates: dict[str, Name] = {}  # for the entries that record none, the day that each was committed


class Scores(Model):
    """A metric's value for each episode.

    `model` names the metric's version and settings, and values of different models are never
    mixed. It is empty for a basic metric, which every entry of the game has.
    """

    model: Annotated[str, Field(max_length=200)] = ""
    values: Annotated[Values, PlainSerializer(_shortest, when_used="json")]


class Summary(Model):
    """A metric's one value over all episodes, with any 95% interval. `model` is as in `Scores`."""

    model: Annotated[str, Field(max_length=200)] = ""
    value: float
    low: float | None = None
    high: float | None = None


class Entry(Model):
    """One run on a board.

    Attributes:
        team: The agent in each role.
        traits: What the game's `traits` method says about the team.
        trained_together: Whether the sender and its reader trained together. It is None in
            entries from releases that did not record this.
        rules: All rules, and their "version".
        axis: The rule that varies between the entries of one method, such as "budget".
        scores, summaries: The metrics, by name.
        outcomes: What a replay must reproduce of each episode.
        labels: A category for each episode, if the game has any.
    """

    format: Literal[2]
    game: Name
    package: Name | None
    data: Data
    team: dict[Name, Agent]
    oracle: bool
    traits: dict[Name, JsonValue]
    trained_together: bool | None = None
    rules: dict[Name, JsonValue]
    axis: Name | None
    play_seed: int
    provenance: dict[str, JsonValue]
    summaries: dict[Name, Summary] = {}
    scores: dict[Name, Scores]
    outcomes: list[Outcome]
    labels: list[Text] = []
    about: dict[Name, About] = {}
    pictures: Pictures = []

    @property
    def position(self) -> float:
        """The entry's value on the ranking's axis."""
        value = self.rules.get(self.axis, 0) if self.axis else NO_AXIS
        return float(value) if isinstance(value, int | float) else 0.0

    def metric_models(self) -> dict[str, str]:
        """Return the model of each metric that is not basic."""
        # The summary of a metric's part is named after the metric, a space and the part.
        models = {name.split(" ")[0]: summary.model for name, summary in self.summaries.items()}
        models |= {name: scores.model for name, scores in self.scores.items()}
        return {name: model for name, model in models.items() if model}

    def completed_by(self, other: Self) -> Self:
        """Return a copy that also has the metrics that only the other entry has."""
        scores, summaries = other.scores | self.scores, other.summaries | self.summaries
        return self.model_copy(update={"scores": scores, "summaries": summaries})

    def source(self, role: str) -> JsonValue:
        """Return the digest of an agent's code and tensors."""
        sources = self.provenance.get("source")
        return sources.get(role) if isinstance(sources, dict) else None

    def marked(self, mark: str) -> bool:
        """Return whether any agent has a mark, such as "control"."""
        return any(mark in agent.marks for agent in self.team.values())

    def method_key(self) -> str:
        """Return a digest that is equal for entries that differ only in their position."""
        agents = [agent.model_dump(exclude={"marks"}) for agent in self.team.values()]
        rules = {
            key: int(value) if isinstance(value, float) and value.is_integer() else value
            for key, value in self.rules.items()
            if key != self.axis
        }
        return digest_of([agents, rules])


class Changes(Model):
    """The results of a replay that are not exactly those of its entry. None means "the same"."""

    scores: dict[Name, Scores | None] | None = None
    summaries: dict[Name, Summary | None] | None = None
    outcomes: list[Outcome] | None = None
    labels: list[Text] | None = None

    @classmethod
    def between(cls, entry: Entry, replayed: Entry) -> Self:
        """Return the changes that turn an entry's results into the replayed ones."""
        changes: dict[str, object] = {}
        for key in cls.model_fields:
            old, new = getattr(entry, key), getattr(replayed, key)
            if old != new and isinstance(new, dict):
                changes[key] = {
                    name: None if old.get(name) == new[name] else new[name] for name in new
                }
            elif old != new:
                changes[key] = new
        return cls.model_validate(changes)

    def apply(self, entry: Entry) -> Entry:
        """Return the entry with the replay's results."""
        update: dict[str, object] = {}
        for key, new in self:
            if isinstance(new, dict):
                old = getattr(entry, key)
                update[key] = {
                    name: new[name] or old[name] for name in new if new[name] or name in old
                }
            elif new is not None:
                update[key] = new
        return entry.model_copy(update=update)


class Replay(Model):
    """The replay mark of the entry whose stored form has this digest.

    Attributes:
        judges: The scores that `--judge` measured, which the entry lacks.
        whole: The result of a replay of all episodes, or None if there has been none.
    """

    digest: Name
    judges: dict[Name, Scores] = {}
    whole: Changes | None = None


class Replays(Model):
    """`replays.json`: the replay marks, by the entry's file name. It is never edited by hand."""

    format: Literal[2]
    entries: dict[str, Replay]


ModelT = TypeVar("ModelT", bound=Model)


def digest_of(value: object) -> str:
    """Return the SHA-256 of a JSON value, which does not depend on the layout of its file."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def model_digest(model: Model) -> str:
    """Return a model's digest. Defaults are left out, so that adding a field changes none."""
    return digest_of(model.model_dump(exclude_defaults=True))


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def model_text(model: Model) -> bytes:
    """Return a model as JSON with one line for each field."""
    fields = model.model_dump(mode="json").items()
    lines = (f" {json.dumps(key)}: {compact_json(value)}" for key, value in fields)
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def write_model(path: Path, model: Model) -> None:
    write_atomically(path, model_text(model))


def read_model(path: Path, model: type[ModelT]) -> ModelT:
    return validate(model, read_json(path), path)


def read_json(path: Path, max_bytes: int = MAX_FILE_BYTES) -> dict[str, object]:
    """Read a JSON object, and refuse by name a file that is too large, malformed or too new."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if (size := path.stat().st_size) > max_bytes:
        raise InputError(f"{path} is oversized: {size:,} bytes, and the limit is {max_bytes:,}.")
    try:
        fields = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is malformed: it is not JSON ({describe(error)}).") from error
    if not isinstance(fields, dict):
        raise InputError(f"{path} is malformed: it is not a JSON object.")
    if isinstance(version := fields.get("format"), int) and version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a newer isqa-bench.")
    return fields


def validate(model: type[ModelT], fields: object, origin: Path) -> ModelT:
    """Build a model, or raise an InputError that names `origin` and the first bad key."""
    try:
        instance = model.model_validate(fields)
        instance.model_dump_json()  # this fails on text that no file can hold
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))[:80] or "the file"
        raise InputError(f"{origin} is malformed: {key!a}: {first['msg']}.") from error
    except ValueError as error:
        raise InputError(f"{origin} is malformed: it holds text that is not Unicode.") from error
    return instance
