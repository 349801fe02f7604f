"""A run: the folder of one combination."""

import json
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError, describe

from .chunks import DamagedChunk, Record, read_chunk, write_chunk
from .files import write_json

log = logging.getLogger(__name__)

FORMAT = 1


class Run:
    def __init__(self, folder: Path) -> None:
        """Nothing is written yet. A run of a newer format is refused."""
        self.folder = folder
        self._manifest = folder / "run.json"
        self.manifest: dict[str, Any] = {}
        if self._manifest.exists():
            try:
                self.manifest = json.loads(self._manifest.read_bytes())
                newer = self.manifest["format"] > FORMAT
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"{self._manifest} is damaged ({describe(error)}). Delete that one file: "
                    "the run's episodes are kept."
                ) from error
            if newer:
                raise InputError(
                    f"{folder} has run format {self.manifest['format']}, which needs a newer "
                    "isqa-bench. Upgrade, or give another --out."
                )

    def begin(self, description: Mapping[str, Any], invocation: Mapping[str, Any]) -> None:
        """Record what the run is, and one more command that plays episodes into it."""
        invocations = [*self.manifest.get("invocations", []), invocation]
        self.manifest = {"format": FORMAT, **description, "invocations": invocations}
        write_json(self._manifest, self.manifest)

    def add(self, records: Sequence[Record]) -> None:
        write_chunk(self.folder / "episodes", records)

    def played(self) -> set[str]:
        """The ids of the stored episodes. A damaged chunk is named and set aside."""
        ids: set[str] = set()
        for path in self._chunks():
            try:
                ids.update(record.id for record in read_chunk(path))
            except DamagedChunk as error:
                log.warning("%s. Its episodes will be played again.", error)
                path.replace(path.with_suffix(".damaged"))
        return ids

    def records(self, ids: Collection[str]) -> Iterator[list[Record]]:
        """The records with these ids, once each, a chunk at a time."""
        wanted = set(ids)
        for path in self._chunks():
            if not wanted:
                return
            found = [record for record in read_chunk(path) if record.id in wanted]
            wanted.difference_update(record.id for record in found)
            if found:
                yield found

    def read_scores(self, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """A metric's identity, and its rows by the digest of the record that each measures."""
        path = self.folder / "scores" / f"{name}.json"
        try:
            stored = json.loads(path.read_bytes())
            return dict(stored["metric"]), dict(stored["rows"])
        except FileNotFoundError:
            return {}, {}
        except (ValueError, KeyError, TypeError):
            log.warning("%s is damaged. `run` measures its scores again.", path)
            return {}, {}

    def write_scores(self, name: str, metric: Mapping[str, Any], rows: Mapping[str, Any]) -> None:
        write_json(self.folder / "scores" / f"{name}.json", {"metric": metric, "rows": rows}, None)

    def write_result(self, result: Mapping[str, Any]) -> None:
        write_json(self.folder / "result.json", result)

    def _chunks(self) -> list[Path]:
        return sorted(self.folder.glob("episodes/[!.]*.npz"))
