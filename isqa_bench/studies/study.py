"""A study's folder: what it fixed when it began, and its ledger."""

import json
import random
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError, describe

from ..interfaces.seeds import derive_seed
from ..store.finished import SCRIPTED, FinishedRun
from .ledger import Ledger, Person, Turn

FORMAT = 1
MANIFEST, LEDGER, MACHINE, RUNS = "study.json", "ledger.sqlite", "machine", "runs"


class Study:
    """`teams` are its combinations of agents, each with what a run says of one.

    A condition is the teams whose work a person meets in one turn. `items` are in their order.
    """

    def __init__(self, folder: Path, hosting: bool = False) -> None:
        self.folder, file = folder, folder / MANIFEST
        try:
            self.manifest: dict[str, Any] = json.loads(file.read_bytes())
            if (found := self.manifest["format"]) > FORMAT:
                raise InputError(f"{folder} has study format {found}: upgrade isqa-bench.")
            self.terms: dict[str, Any] = self.manifest["terms"]
            self.teams: list[dict[str, Any]] = self.manifest["teams"]
            self.conditions: list[list[int]] = self.manifest["conditions"]
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(
                f"{folder} is not a study's folder: it has no {MANIFEST}. `isqa-bench play` "
                "makes one, under studies/ unless given --out."
            ) from None
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} is damaged ({describe(error)}).") from error
        if not (folder / LEDGER).is_file():
            raise InputError(f"{folder} has lost {LEDGER}, which holds its answers.")
        self.items: list[str] = self.terms["items"]
        self.scripted: bool = self.terms["scripted"]
        self.ledger = Ledger(folder / LEDGER, hosting)

    def enrol(self, party: int, size: int, claim: str) -> list[Person]:
        prefix = SCRIPTED if self.scripted else "person"
        return self.ledger.enrol(party, size, prefix, self._turns(party), claim)

    def _turns(self, party: int) -> list[Turn]:
        """A Latin square: each item meets every condition in turn, from party to party."""
        count = len(self.conditions)
        turns = [(item, (place + party) % count) for place, item in enumerate(self.items)]
        if self.terms["order"] == "shuffled":
            self.rng("order", party).shuffle(turns)
        return turns

    def rng(self, *purpose: object) -> random.Random:
        return random.Random(derive_seed(self.terms["task"], self.terms["seed"], *purpose))

    def machine(self, team: int) -> FinishedRun:
        """The games that a team of agents played on all the items."""
        return FinishedRun(self.folder / MACHINE / self.teams[team]["played"])


def study_folders(path: Path) -> list[Path]:
    """The path is a study, or has some inside."""
    found = (file.parent for depth in ("*", "*/*") for file in path.glob(f"{depth}/{MANIFEST}"))
    return [path] if (path / MANIFEST).exists() else sorted(found) or [path]


def studies_at(path: Path) -> list[Path]:
    """The studies with a ledger that a path is or holds, or of which it is the runs or a run."""
    whole = path.resolve()
    around = [each.parent for each in (whole, whole.parent) if each.name == RUNS]
    folders = (*around, *study_folders(path))
    return [e for e in folders if (e / MANIFEST).is_file() and (e / LEDGER).is_file()]
