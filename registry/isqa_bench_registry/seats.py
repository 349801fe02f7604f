"""What a game declares of itself, so that flags and lists need no import of it."""

import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass

from .errors import InputError

# The core's own options and kinds, and the keys that its rows and manifests have.
RESERVED = frozenset(
    """baseline batch_size board command command_line config data dataset debug device dry_run
    episodes facts format freeze fresh game games help host inputs instructions invocations items
    json key latest no_baseline prepare
    kind limit marks metric metrics n name oracle order out package params participants photo
    picture play_seed plugin port question recipe referee reference replaces resume rules run runs
    scheduler scores scripted seed set settings split study suite task title url version workers
    about among choices component rename tensors x""".split()
)


@dataclass(frozen=True)
class Seat:
    """A kind of player. It becomes a registry, a flag of `run` and a kind of `new-plugin`.

    Attributes:
        kind: Its name, in small letters. Games that name the same kind share its players.
        method: The method that every player of this kind has.
        help: What `run --help` says of it.
        many: Whether it holds a group, written `a:b`, whose players the game gets as a list.
        first_fit: Whether a suite's defaults for it are in order of preference, so that only the
            first that fits the team is played. Otherwise all are.
        settles: The rules that its player may decide, through the game's `fit`. Runs that differ
            in those are still on equal terms.
        baseline: The player that stands for having none in this seat, and what to call that. `run`
            then also plays each team with it, and prints the paired difference.
        plays: False for a part that players use, which has a registry and no place in a team.
    """

    kind: str
    method: str
    help: str = ""
    many: bool = False
    first_fit: bool = False
    settles: tuple[str, ...] = ()
    plays: bool = True
    baseline: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        _check("seat", self.kind)

    def place(self, number: int) -> str:
        """What results call its player of this number, counted from 1."""
        return self.kind if number == 1 else f"{self.kind}{number}"

    def places_among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if kind_at(name) == self.kind]


@dataclass(frozen=True)
class Flag:
    """A rule with an option of its own, such as `--budget`, and a column in results.

    A suite gives its default values under its name or that name's plural. With `within`, a value
    must be above the first bound, and at most the second.
    """

    name: str
    type: type[int] | type[float]
    help: str = ""
    within: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        _check("flag", self.name)

    @property
    def takes(self) -> str:
        kind = "whole numbers" if self.type is int else "numbers"
        return f"{kind} in {self._range}" if self.within else kind

    @property
    def _range(self) -> str:
        return "({:g}, {:g}]".format(*self.within or ())

    def checked(self, value: float) -> float:
        if self.within and not self.within[0] < value <= self.within[1]:
            meaning = f": it is {self.help}" if self.help else ""
            raise InputError(f"{self.name} {value:g} is outside {self._range}{meaning}.")
        return self.type(value)


def kind_at(place: str) -> str:
    """The places of a seat that has several players are numbered."""
    return place.rstrip("0123456789")


def _check(what: str, name: str) -> None:
    if not re.fullmatch(r"[a-z]+(_[a-z]+)*", name) or keyword.iskeyword(name):
        raise InputError(f"{name!r} cannot name a {what}: use small letters, joined by _.")
    if name in RESERVED:
        raise InputError(f"{name!r} cannot name a {what}: it is an option or a word of the core's.")
