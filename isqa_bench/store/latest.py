"""Telling the newest runs of an edited plugin from those of its earlier code."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .finished import places_of, title_of
from .manifest import Manifest, identity_at
from .run import RunFolder, file_digests

log = logging.getLogger(__name__)

LATEST = " (latest)"
_CODE_FIELDS = ("version", "weights", "source", "imports")


def last_run(manifest: Manifest) -> str:
    """Return when a command last played or reused a run, as sortable text. Empty if unknown."""
    times = (invocation.get("time", "") for invocation in manifest["invocations"])
    return max([manifest.get("reused", ""), *map(str, times)])


def with_latest(titles: Sequence[str], times: Sequence[str]) -> list[str]:
    """Mark the newest of the runs that share a title as the latest."""
    times_by_title: dict[str, list[str]] = {}
    for title, time in zip(titles, times, strict=True):
        times_by_title.setdefault(title, []).append(time)
    labels = []
    for title, time in zip(titles, times, strict=True):
        rivals = times_by_title[title]
        is_newest = len(rivals) > 1 and sum(other >= time for other in rivals) == 1
        labels.append(title + LATEST if is_newest else title)
    return labels


def only_latest(folders: Sequence[Path]) -> list[Path]:
    """Leave out each run that was repeated later, or one of whose agents has changed since.

    A study's runs share a title, and are all kept. So is a folder that is not a finished run, which
    the caller then refuses.
    """
    runs = [(run, run.read_result()) for run in map(RunFolder, folders) if run.manifest]
    runs = [(run, result) for run, result in runs if result and "among" not in result]
    runs.sort(key=lambda pair: last_run(pair[0].manifest), reverse=True)
    newest: dict[object, object] = {}
    outdated = set()
    for run, result in runs:
        for subject, version in _versions(run, {**result, "game": run.manifest["game"]}).items():
            if newest.setdefault(subject, version) != version:
                outdated.add(run.folder)
    if outdated:
        log.info(
            "Leaving out %d of %d runs, which are not the latest.", len(outdated), len(folders)
        )
    return [folder for folder in folders if folder not in outdated]


def _versions(run: RunFolder, result: Mapping[str, Any]) -> dict[object, object]:
    """Return the version of each thing in a run of which a newer run may have another version."""
    manifest = run.manifest
    versions: dict[object, object] = {(title_of(result), manifest["data"]["digest"]): run.folder}
    for place in places_of(result):
        agent, name = identity_at(manifest, place), result[place]
        versions["code", place, name] = [agent.get(field) for field in _CODE_FIELDS]
        # The same settings may name files whose content has changed.
        settings = [item for item in result["params"].items() if item[0].startswith(f"{place}.")]
        versions["files", place, name, repr(settings)] = file_digests(agent)
    for place, digest in manifest.get("tensors", {}).items():
        params = identity_at(manifest, place)["params"]  # other parameters may give other tensors
        versions["tensors", place, result[place], repr(params)] = digest
    return versions
