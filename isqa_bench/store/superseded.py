"""Runs that a later attempt has superseded. They stay on disk, and reports leave them out.

The later run names them in its manifest, under `replaces`.
"""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from .run import RunFolder

log = logging.getLogger(__name__)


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
