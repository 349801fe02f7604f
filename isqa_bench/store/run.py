"""A run's folder, which holds the manifest, episodes, scores and result of one combination."""

import fnmatch
import json
import logging
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from isqa_bench_registry.errors import InputError, describe

from .chunks import DamagedChunk, Record, read_chunk, write_chunk
from .files import locking, write_json
from .manifest import FORMAT, Facts, Identity, Manifest, changed_agent, with_agent_state

log = logging.getLogger(__name__)


SAVE_SECONDS = 60  # how long episodes or scores may wait to be stored

# What a metric gave for one episode: its "episode", usually its "value", and any other columns.
MetricRow = dict[str, Any]


class IndexEntry(NamedTuple):
    """Where an episode is stored, and all that scoring needs of it once it has been measured."""

    chunk: str
    digest: str
    unit: str


class RunFolder:
    """Reads and writes a run, finished or not.

    Several processes may share a run. Each adds to what is there, under a lock, and the first
    episode that is stored for an id is kept.

    Attributes:
        manifest: The content of `run.json`, which is empty if there is none yet.
        index: The episodes, by id, of the chunks that this object has read or written.
    """

    def __init__(self, folder: Path) -> None:
        """Read the manifest, and refuse one of a newer format. Nothing is written yet."""
        self.folder = folder
        self.manifest = self._read_manifest()
        self.index: dict[str, IndexEntry] = {}
        self._indexed_chunks: set[str] = set()

    @property
    def origin(self) -> str:
        """A name for this run that only its copies share."""
        return origin_of(self.manifest["key"], self.manifest["invocations"][0])

    @property
    def is_scored(self) -> bool:
        """Whether a command has finished with it. If not, it was interrupted or is in play."""
        return (self.folder / "result.json").exists()

    # The manifest.

    def begin(self, description: Manifest, invocation: Mapping[str, object]) -> None:
        """Record what the run is, and one more command that plays episodes into it."""
        with locking(self.folder):
            stored = self._read_manifest()
            invocations = [*stored.get("invocations", []), invocation]
            manifest = {**stored, "format": FORMAT, **description, "invocations": invocations}
            self._write_manifest(cast(Manifest, manifest))

    def amend(self, fields: Manifest) -> None:
        """Change some fields of the manifest."""
        with locking(self.folder):
            self._write_manifest({**self._read_manifest(), **fields})

    def note_agents(self, tensors: Mapping[str, str], facts: Facts) -> tuple[str, str] | None:
        """Record the agents' tensor digests and facts, or return the place that changed and how."""
        if with_agent_state(self.manifest, tensors, facts) != self.manifest:
            with locking(self.folder):
                self.manifest = self._read_manifest()
                if not changed_agent(self.manifest, tensors, facts):
                    self._write_manifest(with_agent_state(self.manifest, tensors, facts))
        return changed_agent(self.manifest, tensors, facts)

    def note_prices(self, prices: Mapping[str, list[float] | None]) -> None:
        """Record the language models that were asked. One with no price keeps any earlier one."""
        known = self.manifest.get("prices", {})
        merged = known | {model: price or known.get(model) for model, price in prices.items()}
        if merged != known:
            self.amend({"prices": merged})

    def _read_manifest(self) -> Manifest:
        path = self.folder / "run.json"
        if not path.exists():
            return {}
        try:
            manifest = cast(Manifest, dict(json.loads(path.read_bytes())))
            is_newer = manifest["format"] > FORMAT
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path} is damaged ({describe(error)}). Delete that one file: the run's episodes "
                "are kept."
            ) from error
        if is_newer:
            raise InputError(
                f"{self.folder} has run format {manifest['format']}, which needs a newer "
                "isqa-bench. Upgrade, or give another --out."
            )
        return manifest

    def _write_manifest(self, manifest: Manifest) -> None:
        self.manifest = manifest
        write_json(self.folder / "run.json", manifest)

    # The episodes.

    def add(self, records: Sequence[Record]) -> None:
        """Store, as one chunk, those of these episodes that are not stored yet."""
        with locking(self.folder):
            self._index_new_chunks()
            if new := [record for record in records if record.id not in self.index]:
                self._index_chunk(write_chunk(self.folder / "episodes", new), new)

    def played(self) -> set[str]:
        """Return the ids of the stored episodes. A damaged chunk is reported and set aside."""
        if self.folder.exists():
            with locking(self.folder):
                self._index_new_chunks()
        return set(self.index)

    def records(self, ids: Collection[str]) -> Iterator[list[Record]]:
        """Yield the records with these ids, once each, a chunk at a time."""
        wanted = set(ids)
        if not wanted:
            return
        needed_chunks = {self.index[id].chunk for id in wanted if id in self.index}
        for path in self._chunks(without=self._indexed_chunks - needed_chunks):
            chunk = read_chunk(path)
            self._index_chunk(path, chunk)
            if matching := [record for record in chunk if record.id in wanted]:
                wanted.difference_update(record.id for record in matching)
                yield matching
            if not wanted:
                return

    def read_records(self, ids: Collection[str]) -> dict[str, Record]:
        """Return the records with these ids, by id."""
        return {record.id: record for chunk in self.records(ids) for record in chunk}

    def _index_new_chunks(self) -> None:
        for path in self._chunks(without=self._indexed_chunks):
            try:
                self._index_chunk(path, read_chunk(path))
            except DamagedChunk as error:
                log.warning("%s. Its episodes will be played again.", error)
                path.replace(path.with_suffix(".damaged"))

    def _index_chunk(self, path: Path, records: Sequence[Record]) -> None:
        name = path.name
        if name not in self._indexed_chunks:
            for record in records:  # interning saves memory, since a sweep's runs share their ids
                entry = IndexEntry(name, record.digest(), sys.intern(record.unit))
                self.index.setdefault(sys.intern(record.id), entry)
            self._indexed_chunks.add(name)

    def _chunks(self, without: Collection[str] = ()) -> list[Path]:
        """List the chunks by name alone, which is cheap enough to do at every save."""
        folder = self.folder / "episodes"
        names = fnmatch.filter(os.listdir(folder), "[!.]*.npz") if folder.is_dir() else []
        return [folder / name for name in sorted(names) if name not in without]

    # The scores and the result.

    def read_scores(self, name: str) -> tuple[Identity, dict[str, MetricRow]]:
        """Return a file's metric, and its rows by their episodes' digests. Both may be empty."""
        path = self.folder / "scores" / f"{name}.json"
        try:
            stored = json.loads(path.read_bytes())
            return cast(Identity, dict(stored["metric"])), dict(stored["rows"])
        except FileNotFoundError:
            return {}, {}
        except (ValueError, KeyError, TypeError):
            log.warning("%s is damaged. `run` measures its scores again.", path)
            return {}, {}

    def add_scores(self, name: str, metric: Identity, rows: Mapping[str, MetricRow]) -> None:
        """Add rows to a file of scores. A row that is already there is kept."""
        with locking(self.folder):
            _, stored = self.read_scores(name)
            merged = {"metric": metric, "rows": {**rows, **stored}}
            write_json(self.folder / "scores" / f"{name}.json", merged, None)

    def read_result(self) -> dict[str, Any]:
        """Return `result.json`, or an empty dictionary. It can be rebuilt, so damage is ignored."""
        try:
            result = dict(json.loads((self.folder / "result.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}
        return result if {"episodes", "metrics", "scores"} <= result.keys() else {}

    def write_result(self, result: Mapping[str, object]) -> None:
        """Replace `result.json`."""
        write_json(self.folder / "result.json", result)

    def merge_result(self, result: Mapping[str, object]) -> dict[str, Any]:
        """Store a result, keeping any further episodes and metrics of the stored one. Return it."""
        with locking(self.folder):
            stored = self.read_result()
            merged = _merged_results(stored, result) if stored else dict(result)
            if merged != stored:
                self.write_result(merged)
        return merged


def _merged_results(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, object]:
    """A score covers the first `n` episodes, so results merge only if one list starts the other."""
    shorter, longer = sorted((old, new), key=lambda result: len(result["episodes"]))
    if longer["episodes"][: len(shorter["episodes"])] != shorter["episodes"]:
        return dict(new)
    metrics, files = dict(old["metrics"]), dict(old["scores"])
    for name, score in new["metrics"].items():
        kept = metrics.get(name, {"value": None})
        same_metric = files.get(name) == new["scores"][name]
        covers_fewer = same_metric and score.get("n", 0) < kept.get("n", 0)
        if kept["value"] is None or not (score["value"] is None or covers_fewer):
            metrics[name], files[name] = score, new["scores"][name]
    return {**longer, "metrics": metrics, "scores": files}


def origin_of(key: str, invocation: Mapping[str, object]) -> str:
    """Return a name for a run, from its first invocation, that only its copies share."""
    return f"{key[:16]}@{invocation.get('time', '')}"


def file_digests(described: object) -> list[str]:
    """Return the digests of the files and folders that an agent's recorded parameters name."""
    if isinstance(described, Mapping):
        if "sha256" in described:
            return [described["sha256"]]
        described = [described[key] for key in sorted(described)]
    if isinstance(described, list):
        return [digest for item in described for digest in file_digests(item)]
    return []


def runs_in(folder: Path) -> list[RunFolder]:
    """Return the runs directly inside a folder."""
    return [RunFolder(file.parent) for file in sorted(folder.glob("*/run.json"))]


def superseded_among(runs: Iterable[RunFolder]) -> set[str]:
    """Return the names of the folders that any of these runs supersedes."""
    return {name for run in runs for name in run.manifest.get("replaces", ())}


def supersede(run: RunFolder, names: Iterable[str]) -> None:
    """Record that a run supersedes others, which stay on disk but are left out of reports."""
    listed = run.manifest.get("replaces", [])
    if new := sorted(set(names) - set(listed)):
        run.amend({"replaces": [*listed, *new]})


def reinstate(name: str, runs: Iterable[RunFolder]) -> None:
    """Undo the superseding of the run of this name."""
    for run in runs:
        if name in (listed := run.manifest.get("replaces", ())):
            run.amend({"replaces": [other for other in listed if other != name]})


def without_superseded(folders: Sequence[Path]) -> list[Path]:
    """Leave out the runs that another in their parent folder supersedes, and say so."""
    paths = {folder: folder.resolve() for folder in folders}
    superseded = {
        parent / name
        for parent in {path.parent for path in paths.values()}
        for name in superseded_among(runs_in(parent))
    }
    kept = [folder for folder in folders if paths[folder] not in superseded]
    if 0 < len(kept) < len(folders):
        log.info("Leaving out %d run(s) that later ones supersede.", len(folders) - len(kept))
    return kept
