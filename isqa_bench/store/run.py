"""A run: the folder of one combination."""

import fnmatch
import json
import logging
import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from isqa_bench_registry.errors import InputError, describe

from .chunks import DamagedChunk, Record, read_chunk, write_chunk
from .files import locking, write_json
from .manifest import FORMAT, Facts

log = logging.getLogger(__name__)

SAVE_SECONDS = 60  # how long games or scores may wait to be stored


class Stored(NamedTuple):
    """Where an episode is, and all that scoring needs of it once it has been measured."""

    chunk: str
    digest: str
    unit: str


class RunFolder:
    """Processes may share one: each adds to what is there, and the first game stored stands."""

    def __init__(self, folder: Path) -> None:
        """Nothing is written yet. A run of a newer format is refused."""
        self.folder = folder
        self._manifest = folder / "run.json"
        self.manifest = self._read_manifest()
        self.index: dict[str, Stored] = {}  # of the chunks that have been read or written
        self._seen: set[str] = set()

    def _read_manifest(self) -> dict[str, Any]:
        if not self._manifest.exists():
            return {}
        try:
            manifest = dict(json.loads(self._manifest.read_bytes()))
            newer = manifest["format"] > FORMAT
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self._manifest} is damaged ({describe(error)}). Delete that one file: the "
                "run's episodes are kept."
            ) from error
        if newer:
            raise InputError(
                f"{self.folder} has run format {manifest['format']}, which needs a newer "
                "isqa-bench. Upgrade, or give another --out."
            )
        return manifest

    def begin(self, description: Mapping[str, Any], invocation: Mapping[str, Any]) -> None:
        """Record what the run is, and one more command that plays episodes into it."""
        with locking(self.folder):
            stored = self._read_manifest()
            invocations = [*stored.get("invocations", []), invocation]
            self.manifest = {**stored, "format": FORMAT, **description, "invocations": invocations}
            write_json(self._manifest, self.manifest)

    def amend(self, **fields: object) -> None:
        """Change some fields of the manifest."""
        with locking(self.folder):
            self.manifest = {**self._read_manifest(), **fields}
            write_json(self._manifest, self.manifest)

    def note_agents(self, tensors: Mapping[str, str], facts: Facts) -> tuple[str, str] | None:
        """Record the agents' tensor digests and facts, or return the role that changed and how."""
        if _with_agents(self.manifest, tensors, facts) != self.manifest:
            with locking(self.folder):
                self.manifest = self._read_manifest()
                if not changed_agent(self.manifest, tensors, facts):
                    self.manifest = _with_agents(self.manifest, tensors, facts)
                    write_json(self._manifest, self.manifest)
        return changed_agent(self.manifest, tensors, facts)

    @property
    def origin(self) -> str:
        return origin_of(self.manifest["key"], self.manifest["invocations"][0])

    @property
    def is_scored(self) -> bool:
        """Whether a command has finished with it. If not, it was interrupted or is in play."""
        return (self.folder / "result.json").exists()

    def add(self, records: Sequence[Record]) -> None:
        with locking(self.folder):
            self._catch_up()
            if new := [each for each in records if each.id not in self.index]:
                self._note(write_chunk(self.folder / "episodes", new), new)

    def played(self) -> set[str]:
        """The ids of the stored episodes. A damaged chunk is named and set aside."""
        if self.folder.exists():
            with locking(self.folder):
                self._catch_up()
        return set(self.index)

    def _catch_up(self) -> None:
        for path in self._chunks(without=self._seen):
            try:
                self._note(path, read_chunk(path))
            except DamagedChunk as error:
                log.warning("%s. Its episodes will be played again.", error)
                path.replace(path.with_suffix(".damaged"))

    def _note(self, path: Path, records: Sequence[Record]) -> None:
        """The runs of a sweep share their ids and units, of which one copy is kept."""
        name = path.name
        for each in records if name not in self._seen else ():
            stored = Stored(name, each.digest(), sys.intern(each.unit))
            self.index.setdefault(sys.intern(each.id), stored)
        self._seen.add(name)

    def records(self, ids: Collection[str]) -> Iterator[list[Record]]:
        """The records with these ids, once each, a chunk at a time."""
        wanted = set(ids)
        others = self._seen - {self.index[id].chunk for id in wanted if id in self.index}
        for path in self._chunks(without=others) if wanted else ():
            if not wanted:
                return
            self._note(path, chunk := read_chunk(path))
            found = [record for record in chunk if record.id in wanted]
            wanted.difference_update(record.id for record in found)
            if found:
                yield found

    def read_scores(self, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """A metric's identity, and its rows by the digest of the record measured."""
        path = self.folder / "scores" / f"{name}.json"
        try:
            stored = json.loads(path.read_bytes())
            return dict(stored["metric"]), dict(stored["rows"])
        except FileNotFoundError:
            return {}, {}
        except (ValueError, KeyError, TypeError):
            log.warning("%s is damaged. `run` measures its scores again.", path)
            return {}, {}

    def add_scores(self, name: str, metric: Mapping[str, Any], rows: Mapping[str, Any]) -> None:
        with locking(self.folder):
            _, stored = self.read_scores(name)
            merged = {"metric": metric, "rows": {**rows, **stored}}
            write_json(self.folder / "scores" / f"{name}.json", merged, None)

    def read_result(self) -> dict[str, Any]:
        """Empty if there is none that can be read: the episodes and scores are what count."""
        try:
            result = dict(json.loads((self.folder / "result.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}
        return result if {"episodes", "metrics", "scores"} <= result.keys() else {}

    def write_result(self, result: Mapping[str, Any]) -> None:
        write_json(self.folder / "result.json", result)

    def gain(self, result: Mapping[str, Any]) -> dict[str, Any]:
        """Store a result together with all that the stored one has beyond it, and return that."""
        with locking(self.folder):
            stored = self.read_result()
            merged = _merged(stored, result) if stored else dict(result)
            if merged != stored:
                self.write_result(merged)
        return merged

    def _chunks(self, without: Collection[str] = ()) -> list[Path]:
        """By their names alone, since a long run asks at every save."""
        folder = self.folder / "episodes"
        names = fnmatch.filter(os.listdir(folder), "[!.]*.npz") if folder.is_dir() else []
        return [folder / name for name in sorted(each for each in names if each not in without)]


def origin_of(key: str, invocation: Mapping[str, Any]) -> str:
    """Return a name for a run, from its first invocation, that only its copies share."""
    return f"{key[:16]}@{invocation.get('time', '')}"


def file_digests(described: object) -> list[str]:
    """Return the digests of the files and folders that an agent's recorded parameters name."""
    if isinstance(described, Mapping):
        if "sha256" in described:
            return [described["sha256"]]
        described = [described[key] for key in sorted(described)]
    if isinstance(described, list):
        return [digest for each in described for digest in file_digests(each)]
    return []


def changed_agent(
    manifest: Mapping[str, Any], tensors: Mapping[str, str], facts: Facts
) -> tuple[str, str] | None:
    """Return a role whose agent has other tensors or facts than a manifest records, and how."""
    for role, digest in tensors.items():
        if manifest.get("tensors", {}).get(role, digest) != digest:
            return role, "its tensors have changed"
    for role, reported in facts.items():
        for key, value in reported.items():
            if (then := manifest.get("facts", {}).get(role, {}).get(key, value)) != value:
                return role, f"its {key} was {then}, and is {value}"
    return None


def _with_agents(
    manifest: Mapping[str, Any], tensors: Mapping[str, str], facts: Facts
) -> dict[str, Any]:
    updated = dict(manifest)
    if tensors:
        updated["tensors"] = {**manifest.get("tensors", {}), **tensors}
    for role in filter(facts.get, facts):
        known = updated.get("facts", {})
        updated["facts"] = {**known, role: {**known.get(role, {}), **facts[role]}}
    return updated


def _merged(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """A metric covers the first `n` episodes, so one list must begin with the other."""
    shorter, longer = sorted((old, new), key=lambda each: len(each["episodes"]))
    if longer["episodes"][: len(shorter["episodes"])] != shorter["episodes"]:
        return dict(new)
    metrics, files = dict(old["metrics"]), dict(old["scores"])
    for name, score in new["metrics"].items():
        kept = metrics.get(name, {"value": None})
        covers_less = files.get(name) == new["scores"][name] and score.get("n", 0) < kept.get(
            "n", 0
        )
        if kept["value"] is None or not (score["value"] is None or covers_less):
            metrics[name], files[name] = score, new["scores"][name]
    return {**longer, "metrics": metrics, "scores": files}
