"""Declarations: all that is known about a component without importing it."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .errors import InputError
from .seats import Flag, Seat

CREDITS = ("authors", "paper", "code")
# A component that provides this promises that its parameters name everything it reads.
REUSABLE = "reusable"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_+@-]*")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or name == "all":
        raise InputError(
            f"{name!r} cannot name a component: use letters, digits and _ + @ -, and not 'all'."
        )


@dataclass(frozen=True, kw_only=True)
class Weights:
    """A safetensors file and what it was trained for.

    `recipe` is the `isqa-bench train` recipe that makes such a file. `trained_for` names the
    parameters that the file fixes. `trained_with` maps a parameter that names another component
    (see `Component.uses`) to the hash of the weights which that component had in training.
    `base` is the component whose class a shared recipe trained. Weights of one `family` come from
    trainings that differ in nothing but their `seed`. `training` is what `isqa-bench train` was
    given, from which the command can be written again. `photos` holds the packed fingerprints of
    the photos that it was trained on.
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
    training: Mapping[str, Any] | None = None
    photos: str | None = field(default=None, repr=False)

    def verify(self) -> None:
        """Raise unless the file is there and has the declared hash."""
        try:
            found = file_sha256(Path(self.path))
        except OSError as error:
            raise InputError(f"{self.path}: cannot read the weights ({error.strerror}).") from error
        if found != self.sha256:
            raise InputError(
                f"{self.path}: its SHA-256 is {found[:12]}, not the declared {self.sha256[:12]}. "
                "The file is damaged or was replaced: install or train it again."
            )


@dataclass(frozen=True, kw_only=True)
class Component:
    """One game, player, metric, dataset or recipe.

    `target` is a string, "package.module:Class", imported only when the component is built. It is
    called with `params`. If there are weights, it gets `weights=<path>`, or is filled from the file
    if it has no such argument. `uses` maps a parameter that names another component to that
    component's kind. `must_set` names the parameters that have no default, and `incidental` those
    that cannot change a result. A combination can be played when all that each part `requires` is
    among what the parts `provide`. `defaults` holds a suite's default players, budgets and
    metrics, or a metric's `fallback`. `downloads` maps a parameter that names a model on the hub
    to the files that are read of it. `types` gives the type of a parameter whose default does not
    show it, such as `float | None`, which spares importing the class to read its annotation. A
    game has `seats` and `flags`. A board's page for a player shows its `summary`, its `authors`,
    and the addresses of its `paper` and `code`.
    """

    kind: str
    name: str
    target: str | Callable[..., Any]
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
        names = [*(each.kind for each in self.seats), *(each.name for each in self.flags)]
        if self.kind == "game" and not any(each.plays for each in self.seats):
            raise InputError(f"the game {self.name} needs at least one of `seats`.")
        if len(set(names)) < len(names):
            raise InputError(f"the game {self.name} has two seats or flags of one name.")

    def unmet_requirements(
        self, partners: Iterable["Component"], also_provided: Iterable[str] = ()
    ) -> list[str]:
        """Return the capabilities that it requires and that none of its partners provides."""
        provided = {*also_provided, *(word for partner in partners for word in partner.provides)}
        return [word for word in self.requires if word not in provided]
