"""A study's folder: its manifest, its ledger, and the CSV files that are written beside them."""

import json
import random
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from isqa_bench_registry.errors import InputError, IsqaError, describe

from ..interfaces.seeds import derive_seed
from ..store.finished import SCRIPTED, FinishedRun
from ..store.manifest import Invocation, Manifest
from ..store.outputs import Outputs
from .database import Database
from .ledger import Ledger, Person, Turn
from .roster import Roster
from .study_file import AttentionCheck

FORMAT = 1

MANIFEST = "study.json"
LEDGER = "ledger.sqlite"
LINKS = "links.csv"
MACHINE = "machine"  # the folder of the agents' runs on all the items
RUNS = "runs"  # the folder of the runs that are built from the answers

PARTICIPANTS = "private/participants.csv"  # the only table that has the platform's ids

_MOVE_IT = "Move or rename it."
_OPTIONAL_TERMS = {"practice": [], "attention_checks": [], "crowd": False}


class Terms(TypedDict):
    """What may not change once a study has begun."""

    task: str
    order: str
    scripted: bool
    choices: list[str]
    seed: int
    items: list[str]
    teams: list[Manifest]  # each team's manifest, without the digests of code
    practice: list[str]  # the ids of the items that come first, and are not scored
    attention_checks: list[AttentionCheck]
    crowd: bool  # whether people take their seats by platform id


class StudyTeam(TypedDict):
    """One combination of agents and rules, with what a run of it would store."""

    run: Manifest
    row: dict[str, Any]  # a `ResultRow` as JSON
    label: list[str]  # the part of a run's folder name that shows its rules
    played: NotRequired[str]  # the folder of its run in `MACHINE`, if the agents played alone


class StudyManifest(TypedDict):
    """The content of `study.json`, which is written once, as the study begins."""

    format: int
    terms: Terms
    in_suite_order: list[str]  # the items' ids
    conditions: list[list[int]]
    teams: list[StudyTeam]
    invocation: Invocation


class Study:
    """A study that has begun, opened from its folder. Close its `ledger` after use.

    Attributes:
        teams: The combinations of agents and rules.
        conditions: The experimental conditions. Each lists the indices of the teams whose work a
            participant sees in one turn, or with which they are compared.
        items: The ids of the questions, words or galleries that are scored.
        scripted: Whether the participants are programs, not people.
    """

    def __init__(self, folder: Path, writable: bool = False) -> None:
        self.folder, file = folder, folder / MANIFEST
        try:
            self.manifest: StudyManifest = json.loads(file.read_bytes())
            if (version := self.manifest["format"]) > FORMAT:
                raise InputError(f"{folder} has study format {version}: upgrade isqa-bench.")
            self.terms = cast(Terms, {**_OPTIONAL_TERMS, **self.manifest["terms"]})
            self.teams = self.manifest["teams"]
            self.conditions = self.manifest["conditions"]
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(
                f"{folder} is not a study's folder: it has no {MANIFEST}. `isqa-bench play` "
                "makes one, under studies/ unless given --out."
            ) from None
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} is damaged ({describe(error)}).") from error
        if not (folder / LEDGER).is_file():
            raise InputError(f"{folder} has lost {LEDGER}, which holds its answers.")
        self.items = self.terms["items"]
        self.scripted = self.terms["scripted"]
        self.database = Database(folder / LEDGER, writable)
        self.ledger, self.roster = Ledger(self.database), Roster(self.database)

    def enrol(self, party: int, size: int, slot: int, claim: str = "") -> list[Person]:
        """Add a party of `size` people to the ledger, with its order of items and conditions.

        Conditions follow a Latin square, in which `slot` is the party's row. So each item meets
        every condition equally often, over the slots.
        """
        practice, scored = (
            [(item, (index + slot) % len(self.conditions)) for index, item in enumerate(items)]
            for items in (self.terms["practice"], self.items)
        )
        if self.terms["order"] == "shuffled":
            self.rng("order", party).shuffle(scored)
        prefix, turns = SCRIPTED if self.scripted else "person", list[Turn](practice + scored)
        return self.ledger.add_party(party, size, prefix, turns, claim)

    def has_finished(self, party: int) -> bool:
        """Return whether a party has come to the end of its turns."""
        latest = self.ledger.latest_answer(party)
        return latest is not None and latest.place + 1 == self.turn_count

    @property
    def turn_count(self) -> int:
        """The number of each party's turns, with those for practice."""
        return len(self.terms["practice"]) + len(self.items)

    def rng(self, *purpose: object) -> random.Random:
        """Return a generator that depends only on the task, the seed and `purpose`."""
        return random.Random(derive_seed(self.terms["task"], self.terms["seed"], *purpose))

    def machine(self, team: int) -> FinishedRun:
        """Return the run in which a team of agents played all the items, with no person."""
        return FinishedRun(self.folder / MACHINE / self.teams[team]["played"])


def study_folders(path: Path) -> list[Path]:
    """Return the studies up to two levels below a path, or else the path itself."""
    if (path / MANIFEST).exists():
        return [path]
    inside = (file.parent for depth in ("*", "*/*") for file in path.glob(f"{depth}/{MANIFEST}"))
    return sorted(inside) or [path]


def studies_at(path: Path) -> list[Path]:
    """Return the studies that a path is or contains, or whose runs it names."""
    resolved = path.resolve()
    enclosing = [runs.parent for runs in (resolved, resolved.parent) if runs.name == RUNS]
    return [
        folder
        for folder in (*enclosing, *study_folders(path))
        if (folder / MANIFEST).is_file() and (folder / LEDGER).is_file()
    ]


def table_outputs(folder: Path) -> Outputs:
    """Return the writer of a study's CSV tables, which never replaces a file of the user's.

    An older study has no record of the tables that it wrote. They are known by their column
    `scripted`, or by being empty.
    """

    def is_table(path: Path) -> bool:
        return (folder / RUNS).is_dir() and (
            b"scripted" in _csv_header(path) or path.read_bytes() == b"\n"
        )

    return Outputs(folder, "results", _MOVE_IT, is_table)


def link_outputs(folder: Path) -> Outputs:
    """Return the writer of `links.csv`. In an older study, that file is known by its header."""

    def is_links(path: Path) -> bool:
        return (folder / MANIFEST).exists() and _csv_header(path) == [b"id", b"party", b"link"]

    return Outputs(folder, "play", _MOVE_IT, is_links)


def private_outputs(folder: Path) -> Outputs:
    """Return the writer of the table of a crowd's platform ids."""
    return Outputs(folder, "participants", _MOVE_IT)


def _csv_header(path: Path) -> list[bytes]:
    return path.read_bytes().partition(b"\n")[0].split(b",")


def check_folder(folder: Path, tables: Iterable[str]) -> None:
    """Refuse, before anything is written, a folder in which a study would replace a user's file."""
    if (folder / MANIFEST).exists():
        Study(folder).ledger.close()
    elif existing := _in_the_way(folder):
        raise InputError(
            f"{folder} is not a study's folder, and a study would write into its {existing}. "
            "Give another --out."
        )
    link_outputs(folder).check([LINKS])
    table_outputs(folder).check(f"{name}.csv" for name in tables)


def _in_the_way(folder: Path) -> str | None:
    """Return the name of what a new study would write into, in a folder that has no manifest.

    A ledger with nobody in it does not count. A study that is stopped as it begins leaves one.
    """
    ledger = folder / LEDGER
    if ledger.exists() and ledger.stat().st_size:
        try:
            with closing(Ledger(Database(ledger))) as opened:
                people = opened.people()
        except (IsqaError, ValueError, TypeError):
            return LEDGER
        if people:
            raise InputError(f"{folder} has lost {MANIFEST}, without which it cannot go on.")
    return RUNS if (folder / RUNS).exists() else None
