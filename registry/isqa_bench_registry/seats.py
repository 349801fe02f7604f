"""A game's seats and flags, which are declared so that commands can offer them without it."""

import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass

from .errors import InputError

# A seat or a flag cannot take the name of an option, a kind, or a key of a row or a manifest.
RESERVED = frozenset(
    """baseline batch_size board command command_line config data dataset debug device dry_run
    episodes facts format freeze fresh game games help host inputs instructions invocations items
    json key latest no_baseline prepare
    kind limit marks metric metrics n name oracle order out package params participants photo
    picture play_seed plugin port question recipe referee reference replaces resume rules run runs
    scheduler scores scripted seed set settings split study suite task title url version workers
    about among choices component rename tensors x packages max_requests max_usd prices
    zip seeds tracker full_size left_out id_parameter consent completion_code completion_url
    abandon_minutes practice attention_checks""".split()
)


@dataclass(frozen=True)
class Seat:
    """A kind of agent in a game. It gets a registry, an option of `run` and a `new-plugin` kind.

    Attributes:
        kind: Its name, in lower case. Games that name the same kind share its agents.
        method: The method that every agent of this kind has.
        help: Its text in `run --help`.
        many: Whether it holds a group of agents, written `a:b`, which the game gets as a list.
        first_fit: Whether a suite's default agents for it are in order of preference, so that only
            the first that fits the team is played. Otherwise all are played.
        settles: The rules that its agent may determine, through the game's `fit`. Runs that differ
            only in those are still comparable.
        plays: False for a part of an agent, such as a detector, which has no place in a team.
        baseline: The name of the agent that stands for an empty seat, and a label for that. `run`
            also plays each team with this agent, and prints the paired difference.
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
        """Return the place of the seat's nth agent, from 1: "receiver", "receiver2" and so on."""
        return self.kind if number == 1 else f"{self.kind}{number}"

    def places_among(self, names: Iterable[str]) -> list[str]:
        """Return the names that are places of this seat."""
        return [name for name in names if kind_at(name) == self.kind]


@dataclass(frozen=True)
class Flag:
    """A rule with an option of its own, such as `--budget`, and a column in results.

    A suite's `defaults` give its default values under its name. With `within`, a value must be
    above the first bound, and at most the second.

    A flag that `replaces` others is an alternative to them, as `--max-bits` is to `--budget`. Its
    rule defaults to None. Where it is given, theirs are None, the suite also `provides` these
    capabilities, and these `metrics` are measured too.
    """

    name: str
    type: type[int] | type[float]
    help: str = ""
    within: tuple[float, float] | None = None
    replaces: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check("flag", self.name)

    @property
    def option(self) -> str:
        """The flag as it is written on the command line, such as `--max-bits`."""
        return f"--{self.name.replace('_', '-')}"

    @property
    def takes(self) -> str:
        """A description of its valid values, for error messages."""
        kind = "whole numbers" if self.type is int else "numbers"
        return f"{kind} in {self._range}" if self.within else kind

    @property
    def _range(self) -> str:
        return "({:g}, {:g}]".format(*self.within or ())

    def checked(self, value: float) -> float:
        """Return the value as the flag's type, or raise an InputError if it is out of range."""
        if self.within and not self.within[0] < value <= self.within[1]:
            meaning = f": it is {self.help}" if self.help else ""
            raise InputError(f"{self.name} {value:g} is outside {self._range}{meaning}.")
        return self.type(value)


def kind_at(place: str) -> str:
    """Return the kind of the seat that a place belongs to: "receiver" for "receiver2"."""
    return place.rstrip("0123456789")


def _check(what: str, name: str) -> None:
    if not re.fullmatch(r"[a-z]+(_[a-z]+)*", name) or keyword.iskeyword(name):
        raise InputError(f"{name!r} cannot name a {what}: use small letters, joined by _.")
    if name in RESERVED:
        raise InputError(f"{name!r} cannot name a {what}: it is an option or a word of the core's.")
