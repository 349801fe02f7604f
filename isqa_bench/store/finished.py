"""Reading finished runs, and the rows of results that describe them."""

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
from .manifest import Identity, identity_at
from .privacy import public
from .run import MetricRow, RunFolder, without_superseded

log = logging.getLogger(__name__)

# The marks that an agent can have in a row of results.
HUMAN = "human"
SCRIPTED = "scripted"  # a script in a person's seat
UNLIMITED = "unlimited"  # bound by no budget, so it is an upper bound and is not ranked
SEEN = "trained-on-these-photos"  # evaluated on its own training photos
SEEN_NOTE = "trained on these photos"

_RERUN_ADVICE = "Give its `isqa-bench run` command again, which plays only what is missing."


class FinishedRun:
    """A run that has been scored, with all its episodes read into memory.

    Attributes:
        stored: The folder, for lower-level access.
        manifest: The content of `run.json`.
        result: The content of `result.json`.
        ids: The episodes that the result covers, in the suite's order.
        records: Those episodes, by id.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.stored = folder, RunFolder(folder)
        self.manifest = self.stored.manifest
        self._scores: dict[tuple[str, int], tuple[Identity, dict[str, MetricRow]]] = {}
        if not self.manifest:
            inside = sorted(folder.glob("*/run.json"))
            hint = f" Give a folder inside it, such as {inside[0].parent}." if inside else ""
            raise InputError(f"{folder} is not a run: it has no run.json.{hint}")
        declared_game(self.game, self.manifest.get("package"), folder)
        try:
            stored = json.loads((folder / "result.json").read_bytes())
            self.result: dict[str, Any] = {**stored, "game": self.game}  # format 1 may lack it
            self.ids: list[str] = self.result["episodes"]
            self.records: dict[str, Record] = self.stored.read_records(self.ids)
        except FileNotFoundError:
            raise InputError(
                f"{folder} is partial: it has no result yet. {_RERUN_ADVICE}"
            ) from None
        except DamagedChunk as error:
            raise InputError(f"{error}. {_RERUN_ADVICE}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder / 'result.json'} is damaged ({describe(error)}). {_RERUN_ADVICE}"
            ) from error
        if len(self.records) < len(self.ids):
            raise InputError(
                f"{folder} is partial: {len(self.records)} of its {len(self.ids)} episodes are "
                f"there. {_RERUN_ADVICE}"
            )

    @property
    def game(self) -> str:
        return str(self.manifest["game"])

    @property
    def row(self) -> dict[str, Any]:
        """The run's row of results, as `--json` prints it."""
        row = {
            key: value for key, value in self.result.items() if key not in ("episodes", "scores")
        }
        return {**row, "run": str(self.folder)}

    @property
    def public_params(self) -> dict[str, Any]:
        """The row's `params` in a form that is safe to publish, with each file as its digest."""
        params = {}
        for name, value in self.result["params"].items():
            place, _, key = name.partition(".")
            params[name] = public(
                identity_at(self.manifest, place).get("params", {}).get(key, value)
            )
        return params

    @property
    def metrics(self) -> list[str]:
        """The names of the metrics that have a value."""
        return [
            name for name, score in self.result["metrics"].items() if score["value"] is not None
        ]

    @property
    def data(self) -> dict[str, Any]:
        """What two runs must have in common for their episodes to be about the same items."""
        suite, data = self.manifest["suite"], self.manifest["data"]
        return {
            "suite": suite["name"],
            "version": suite["version"],
            "split": data["split"],
            "seed": data["seed"],
            "digest": data["digest"],
        }

    def scores(self, metric: str) -> tuple[Identity, dict[str, MetricRow]]:
        """Return a metric's identity, and its row for the id of each episode that it measured."""
        file, count = key = self.result["scores"][metric], self.result["metrics"][metric]["n"]
        if key not in self._scores:
            identity, rows = self.stored.read_scores(file)
            digests = {id: self.stored.index[id].digest for id in self.ids[:count]}
            if any(digest not in rows for digest in digests.values()):
                raise InputError(
                    f"{self.folder} is partial: scores of {metric} are missing. {_RERUN_ADVICE}"
                )
            self._scores[key] = identity, {id: rows[digest] for id, digest in digests.items()}
        return self._scores[key]

    def add_scores(self, metrics: Mapping[str, object], files: Mapping[str, str]) -> None:
        """Record more metrics' scores, with the names of the files that hold their rows."""
        added = {"metrics": metrics, "scores": {name: files[name] for name in metrics}}
        merged = self.stored.merge_result({**self.result, **added})
        for name, score in merged["metrics"].items():
            if score.get("n", 0) <= len(self.ids):  # another command may have played more
                self.result["metrics"][name] = score
                self.result["scores"][name] = merged["scores"][name]


def run_folders(paths: Sequence[Path]) -> list[Path]:
    """Expand each folder of runs into its runs that are not superseded. A run stays as it is."""
    return list(dict.fromkeys(run for path in paths for run in _runs_inside(path) or [path]))


def _runs_inside(folder: Path) -> list[Path]:
    runs = without_superseded([file.parent for file in sorted(folder.glob("*/run.json"))])
    begun = [
        run for run in runs if (run / "result.json").exists() or any(run.glob("episodes/*.npz"))
    ]
    if not begun:
        return runs
    for run in runs:
        if run not in begun:
            log.warning("%s is left out: it has played no episode.", run)
    return begun


def data_mismatch(actual: Mapping[str, object], expected: Mapping[str, object]) -> str | None:
    """Describe the first difference between two runs' `data`, as "its split is dev, not test"."""
    names = {"version": "suite version", "seed": "data seed", "digest": "data digest"}
    for key, value in expected.items():
        if actual[key] != value:
            width = 12 if key == "digest" else 80
            return f"its {names.get(key, key)} is {actual[key]!s:.{width}}, not {value!s:.{width}}"
    return None


def require_same_data(run: FinishedRun, first: FinishedRun) -> None:
    """Raise an InputError unless two runs played the same data."""
    if cause := data_mismatch(run.data, first.data):
        raise InputError(f"{run.folder} cannot be compared with {first.folder}: {cause}.")


def shared_ids(runs: Sequence[FinishedRun]) -> list[str]:
    """Return the ids of the episodes that all the runs played. Runs on other data are refused."""
    first, *others = runs
    for run in others:
        require_same_data(run, first)
    ids = [id for id in first.ids if all(id in run.records for run in others)]
    if not ids:
        raise InputError(f"{', '.join(str(run.folder) for run in runs)} share no episode.")
    return ids


def places_of(result: Mapping[str, Any]) -> list[str]:
    """Return the keys under which a row of results names its agents."""
    return places_in(declared_game(result["game"]), result)


def agents_and_flags(result: Mapping[str, Any]) -> dict[str, Any]:
    """Return a row's agents by place, followed by the values of its game's flags."""
    flags = (flag.name for flag in declared_game(result["game"]).flags)
    return {key: result[key] for key in (*places_of(result), *flags) if key in result}


def traits_of(result: Mapping[str, object]) -> dict[str, Any]:
    """Return what the game's `traits` added to a row."""
    standard = {*RESERVED, *agents_and_flags(result)}
    return {key: value for key, value in result.items() if key not in standard}


def oracle_in(result: Mapping[str, Any]) -> str | None:
    """Return the place of the agent that sees the ground truth. If none is installed, the last."""

    def requires_truth(place: str) -> bool:
        installed = registry(kind_at(place))
        return result[place] in installed and "truth" in installed.component(result[place]).requires

    places = places_of(result)
    return next(filter(requires_truth, places), places[-1]) if result["oracle"] else None


def marked(result: Mapping[str, Any], mark: str) -> list[str]:
    """Return the names of a row's agents that have a mark, such as HUMAN."""
    places = (place for place, marks in result["marks"].items() if mark in marks)
    return list(dict.fromkeys(result[place] for place in places))


def seen_notices(result: Mapping[str, object]) -> list[str]:
    """Return a warning for each of a row's agents that was trained on the test photos."""
    return [
        f"{name} was trained on some of these photos, so its score is not one on unseen data."
        for name in marked(result, SEEN)
    ]


def left_out_notice(left_out: Mapping[str, str]) -> list[str]:
    """Return a sentence on the participants whose answers do not count, if there are any."""
    people = ", ".join(f"{name} ({reason})" for name, reason in left_out.items())
    return [f"These participants are left out: {people}."] if left_out else []


def title_of(result: Mapping[str, Any]) -> str:
    """Return a row's agents, flags and settings on one line."""
    parts = [
        f"{key} {value}" for key, value in agents_and_flags(result).items() if value is not None
    ]
    parts += [f"{key}={value}" for key, value in result["params"].items()]
    return ", ".join(parts) + (f" ({SEEN_NOTE})" if marked(result, SEEN) else "")
