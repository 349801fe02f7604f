"""Declarations: everything that is known about a component without importing it."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypedDict, cast

from .errors import InputError
from .seats import Flag, Seat

CREDITS = ("authors", "paper", "code")
# A component that provides this promises that its parameters name everything it reads.
REUSABLE = "reusable"
LANGUAGE_MODEL = "language-model"  # what an agent or a judge provides if it asks one

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_+@-]*")


def file_sha256(path: Path) -> str:
    """Return the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_name(name: str) -> None:
    """Raise an InputError unless this is a valid name for a component."""
    if not _NAME.fullmatch(name) or name == "all":
        raise InputError(
            f"{name!r} cannot name a component: use letters, digits and _ + @ -, and not 'all'."
        )


@dataclass(frozen=True, kw_only=True)
class Weights:
    """A safetensors file, and how it was trained.

    Attributes:
        path: The file.
        sha256: Its hash, which is checked whenever it is used.
        recipe: The `isqa-bench train` recipe that makes such a file.
        trained_on: A description of the training data.
        trained_for: The parameters that the file fixes, which `--set` cannot change.
        trained_with: For each parameter in `Component.uses`, the hash of the weights that the
            named component had during training.
        base: The untrained component, if a shared recipe such as `team` trained one.
        family: An id shared by weights whose trainings differ only in their seed.
        seed: The seed of the training.
        member: Its number in a population whose members were trained in one run.
        training: What `isqa-bench train` was given, from which the command can be rebuilt.
        photos: The packed fingerprints of the training photos.
    """

    path: Path
    sha256: str
    recipe: str = ""
    trained_on: str = ""
    trained_for: tuple[str, ...] = ()
    trained_with: Mapping[str, str] = field(default_factory=dict)
    base: str | None = None
    family: str | None = None
    seed: int | None = None
    member: int | None = None
    training: Mapping[str, Any] | None = None
    photos: str | None = field(default=None, repr=False)

    def verify(self) -> None:
        """Raise an InputError unless the file exists and has the declared hash."""
        try:
            actual = file_sha256(Path(self.path))
        except OSError as error:
            raise InputError(f"{self.path}: cannot read the weights ({error.strerror}).") from error
        if actual != self.sha256:
            raise InputError(
                f"{self.path}: its SHA-256 is {actual[:12]}, not the declared {self.sha256[:12]}. "
                "The file is damaged or was replaced: install or train it again."
            )


class Defaults(TypedDict, total=False):
    """The keys of `Component.defaults` that have a fixed meaning. All are optional.

    A suite also gives its default agents under the name of each seat, such as "sender", and its
    default values under the name of each flag, such as "rounds". Those keys depend on the game.
    """

    # For a suite or a metric.
    game: str | Sequence[str]  # a metric may name several, or "any". Without it, it is ISQA.

    # For a suite.
    budgets: float | Sequence[float]  # the default values of the flag `budget`
    limit: int  # how many items to play
    metrics: Sequence[str]  # always measured. A game gives these for the suites that do not.
    judges: Sequence[str]  # measured unless --metric is given
    rated: Sequence[str]  # the senders whose sketches people rate
    transfer: Mapping[str, str]  # the "rgb" and "sketch" receivers of `isqa-bench transfer`
    paper: Mapping[str, Any]  # the senders, receiver, rgb, budgets and limit of `reproduce`
    wording: Mapping[str, Any]  # the fields of its game's `Wording` that it replaces
    with_people: Mapping[str, object]  # agents' settings for when they play with a person
    scored_splits: Sequence[str]  # the splits to evaluate on, in order of preference
    training_splits: Sequence[str]  # the splits to train on, in order of preference
    unrecorded: Mapping[str, object]  # the value of each parameter that older runs did not store

    # For a game.
    suite: str  # the suite that `check`, `train` and `new-plugin` use
    always: Sequence[str]  # metrics that are measured in addition to any suite's
    training: Mapping[str, object]  # settings that the game adds to the recipe `team`
    training_if: Mapping[str, Mapping[str, object]]  # other defaults, if that setting is true
    training_types: Mapping[str, object]  # the types of those whose defaults do not show them
    variant_of: str  # the game that it subclasses, all of whose metrics it gets
    shared_metrics: Sequence[str]  # other games' metrics that its episodes support

    # For a metric.
    better: Literal["higher", "lower"]
    fallback: str  # the metric to measure where this one is unavailable

    # For an agent.
    configs: Sequence[str]  # the parameters that name mmengine configs, whose bases count too
    rereads: Callable[[Mapping[str, Any]], int]  # how often a feedback calls `reread` in a move
    requires_if: Mapping[str, Sequence[str]]  # what else it requires under a "KEY=VALUE"
    assets: Sequence[str]  # the data that it is built on, besides the models in `downloads`

    # For a recipe.
    config: str | Path  # its mmengine config file
    settings: Mapping[str, object]  # overrides of that file
    trains: str  # the seat of the agent that it trains
    seats: Sequence[str]  # the seats, if it trains several agents and writes a preset for each
    with_data: str  # the recipe to use instead when --data is given
    next: str  # the recipe that is suggested afterwards
    any_game: bool  # whether it can train the agents of any trainable game


@dataclass(frozen=True, kw_only=True)
class Component:
    """The declaration of a game, an agent, a metric, a dataset or a recipe.

    Attributes:
        kind: A seat of any game, such as "sender", or "metric", "dataset", "recipe" or "game".
        name: The name by which commands choose it.
        target: Its class, or "package.module:Class", which is imported only to build it.
        version: Change it when the component's behaviour changes.
        summary: One line for `isqa-bench list` and for a leaderboard's page.
        authors: Who made it. A leaderboard's page shows this, `paper` and `code`.
        paper: The URL of its paper.
        code: The URL of its code.
        params: The arguments of `target`, with their defaults.
        types: The type of each parameter whose default does not show it, such as `float | None`.
            This avoids importing the class to read its annotation.
        weights: Its trained weights. `target` gets `weights=<path>` if it has such an argument,
            and is otherwise filled from the file.
        uses: For each parameter that names another component, that component's kind.
        provides: Capabilities that it offers to the rest of the team.
        requires: Capabilities that the suite or another agent must provide.
        must_set: The parameters that have no default.
        incidental: The parameters that cannot change a result.
        downloads: For each parameter that names a hub model, the files of it that are read.
        defaults: Further settings, which depend on the kind. See `Defaults`.
        seats: A game's kinds of agent.
        flags: A game's rules that have command-line options of their own.
    """

    kind: str
    name: str
    target: str | Callable[..., object]
    version: str = "1"
    summary: str = ""
    authors: str | Sequence[str] = ""
    paper: str = ""
    code: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    types: Mapping[str, object] = field(default_factory=dict)
    weights: Weights | None = None
    uses: Mapping[str, str] = field(default_factory=dict)
    provides: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    must_set: tuple[str, ...] = ()
    incidental: tuple[str, ...] = ()
    downloads: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    seats: tuple[Seat, ...] = ()
    flags: tuple[Flag, ...] = ()

    def __post_init__(self) -> None:
        check_name(self.name)
        if not isinstance(self.authors, str):
            object.__setattr__(self, "authors", ", ".join(map(str, self.authors or ())))
        if self.kind == "game" and not any(seat.plays for seat in self.seats):
            raise InputError(f"the game {self.name} needs at least one of `seats`.")
        names = [*(seat.kind for seat in self.seats), *(flag.name for flag in self.flags)]
        if len(set(names)) < len(names):
            raise InputError(f"the game {self.name} has two seats or flags of one name.")

    @property
    def known_defaults(self) -> Defaults:
        """The same mapping as `defaults`, typed for the keys that have a fixed meaning."""
        return cast(Defaults, self.defaults)

    def unmet_requirements(
        self, partners: Iterable["Component"], also_provided: Iterable[str] = ()
    ) -> list[str]:
        """Return the capabilities that it requires and that none of its partners provides."""
        provided = {*also_provided, *(word for partner in partners for word in partner.provides)}
        return [word for word in self.requires if word not in provided]
