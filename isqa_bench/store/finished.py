"""A run that has been scored, opened for reading."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.games import declared_game, places_in
from isqa_bench_registry.registries import registry
from isqa_bench_registry.seats import RESERVED, kind_at

from .chunks import DamagedChunk, Record
from .privacy import public
from .run import RunFolder
from .superseded import without_superseded

log = logging.getLogger(__name__)

HUMAN, SCRIPTED = "human", "scripted"  # the marks of a person, and of a script in a person's seat
UNLIMITED = "unlimited"  # the mark of a player that no budget binds: a ceiling, and unranked
SEEN = "trained-on-these-photos"  # the mark of an agent that is scored on its training photos
SEEN_NOTE = "trained on these photos"
_AGAIN = "Give its `isqa-bench run` command again, which plays only what is missing."

Scores = tuple[dict[str, Any], dict[str, dict[str, Any]]]


def places_of(result: Mapping[str, Any]) -> list[str]:
    """The keys under which a row of results names its players."""
    return places_in(declared_game(result["game"]), result)


def who_played(result: Mapping[str, Any]) -> dict[str, Any]:
    """A row's players by place, and its game's flags."""
    flags = (each.name for each in declared_game(result["game"]).flags)
    return {key: result[key] for key in (*places_of(result), *flags)}


def traits_of(result: Mapping[str, Any]) -> dict[str, Any]:
    """What else its game has put in a row."""
    usual = {*RESERVED, *who_played(result)}
    return {key: value for key, value in result.items() if key not in usual}


def oracle_in(result: Mapping[str, Any]) -> str | None:
    """The place of the player that sees the truth: the last one, if that is not installed."""

    def requires_truth(place: str) -> bool:
        installed = registry(kind_at(place))
        return result[place] in installed and "truth" in installed.component(result[place]).requires

    places = places_of(result)
    return next(filter(requires_truth, places), places[-1]) if result["oracle"] else None


def marked(result: Mapping[str, Any], mark: str) -> list[str]:
    """The names of its players that have a mark, such as HUMAN."""
    roles = (role for role, marks in result["marks"].items() if mark in marks)
    return list(dict.fromkeys(result[role] for role in roles))


def seen_notices(result: Mapping[str, Any]) -> list[str]:
    return [
        f"{name} was trained on some of these photos, so its score is not one on unseen data."
        for name in marked(result, SEEN)
    ]


def title_of(result: Mapping[str, Any]) -> str:
    parts = [f"{key} {each}" for key, each in who_played(result).items()]
    parts += [f"{key}={value}" for key, value in result["params"].items()]
    return ", ".join(parts) + (f" ({SEEN_NOTE})" if marked(result, SEEN) else "")


class FinishedRun:
    """`ids` are the episodes that its result covers, in the suite's order."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.stored = folder, RunFolder(folder)
        self.manifest = self.stored.manifest
        self._scores: dict[tuple[str, int], Scores] = {}
        if not self.manifest:
            inside = sorted(folder.glob("*/run.json"))
            hint = f" Give a folder inside it, such as {inside[0].parent}." if inside else ""
            raise InputError(f"{folder} is not a run: it has no run.json.{hint}")
        declared_game(self.game, self.manifest.get("package"), folder)
        try:
            stored = json.loads((folder / "result.json").read_bytes())
            self.result: dict[str, Any] = {**stored, "game": self.game}  # format 1 may lack it
            self.ids: list[str] = self.result["episodes"]
            chunks = self.stored.records(self.ids)
            self.records: dict[str, Record] = {each.id: each for chunk in chunks for each in chunk}
        except FileNotFoundError:
            raise InputError(f"{folder} is partial: it has no result yet. {_AGAIN}") from None
        except DamagedChunk as error:
            raise InputError(f"{error}. {_AGAIN}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder / 'result.json'} is damaged ({describe(error)}). {_AGAIN}"
            ) from error
        if len(self.records) < len(self.ids):
            raise InputError(
                f"{folder} is partial: {len(self.records)} of its {len(self.ids)} episodes are "
                f"there. {_AGAIN}"
            )

    @property
    def game(self) -> str:
        return str(self.manifest["game"])

    @property
    def row(self) -> dict[str, Any]:
        """As a command's JSON has it."""
        shown = {k: each for k, each in self.result.items() if k not in ("episodes", "scores")}
        return {**shown, "run": str(self.folder)}

    @property
    def public_params(self) -> dict[str, Any]:
        """Its row's `params` as others may see them, with each file as its content's digest."""
        shown = {}
        for name, given in self.result["params"].items():
            role, _, key = name.partition(".")
            shown[name] = public(self.manifest[role].get("params", {}).get(key, given))
        return shown

    @property
    def metrics(self) -> list[str]:
        """The metrics that have a value."""
        return [name for name, each in self.result["metrics"].items() if each["value"] is not None]

    def scores(self, metric: str) -> Scores:
        """A metric's identity, and its row for each episode that it read."""
        key = self.result["scores"][metric], self.result["metrics"][metric]["n"]
        if key not in self._scores:
            self._scores[key] = self._read_scores(metric)
        return self._scores[key]

    def _read_scores(self, metric: str) -> Scores:
        identity, rows = self.stored.read_scores(self.result["scores"][metric])
        read = self.ids[: self.result["metrics"][metric]["n"]]
        digests = {id: self.stored.index[id].digest for id in read}
        if any(digest not in rows for digest in digests.values()):
            raise InputError(f"{self.folder} is partial: scores of {metric} are missing. {_AGAIN}")
        return identity, {id: rows[digest] for id, digest in digests.items()}

    def add_scores(self, metrics: dict[str, Any], files: dict[str, str]) -> None:
        """Record more metrics' summaries, with the names under which their rows are stored."""
        added = {"metrics": metrics, "scores": {name: files[name] for name in metrics}}
        merged = self.stored.gain({**self.result, **added})
        for name, score in merged["metrics"].items():
            if score.get("n", 0) <= len(self.ids):  # another command may have played on
                self.result["metrics"][name] = score
                self.result["scores"][name] = merged["scores"][name]

    @property
    def data(self) -> dict[str, Any]:
        """What two runs must have in common for their episodes to be the same questions."""
        suite, data = self.manifest["suite"], self.manifest["data"]
        return {
            "suite": suite["name"],
            "version": suite["version"],
            **{key: data[key] for key in ("split", "seed", "digest")},
        }


def run_folders(paths: Sequence[Path]) -> list[Path]:
    """Each path is a run, or a folder of runs, less those that are superseded."""
    return list(dict.fromkeys(run for each in paths for run in _runs_in(each) or [each]))


def _runs_in(folder: Path) -> list[Path]:
    found = without_superseded([file.parent for file in sorted(folder.glob("*/run.json"))])
    begun = [e for e in found if (e / "result.json").exists() or any(e.glob("episodes/*.npz"))]
    for each in (each for each in found if begun and each not in begun):
        log.warning("%s is left out: it has played no game.", each)
    return begun or found


def data_mismatch(found: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    """The first way in which two runs' `data` differ, as "its split is dev, not test"."""
    names = {"version": "suite version", "seed": "data seed", "digest": "data digest"}
    for key, value in wanted.items():
        if found[key] != value:
            length = 12 if key == "digest" else 80
            ours, theirs = (str(each)[:length] for each in (found[key], value))
            return f"its {names.get(key, key)} is {ours}, not {theirs}"
    return None


def require_same_data(run: FinishedRun, first: FinishedRun) -> None:
    if cause := data_mismatch(run.data, first.data):
        raise InputError(f"{run.folder} cannot be set beside {first.folder}: {cause}.")


def shared_ids(runs: Sequence[FinishedRun]) -> list[str]:
    """The episodes that all the runs played. Runs on other data are refused."""
    first, *others = runs
    for run in others:
        require_same_data(run, first)
    ids = [id for id in first.ids if all(id in run.records for run in others)]
    if not ids:
        raise InputError(f"{', '.join(str(run.folder) for run in runs)} share no episode.")
    return ids
