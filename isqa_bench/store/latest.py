"""Which of an edited plugin's runs are those of its code as it was last run."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .finished import places_of, title_of
from .run import RunFolder, file_digests

log = logging.getLogger(__name__)

LATEST = " (latest)"
_PROGRAM = ("version", "weights", "source", "imports")


def last_run(manifest: Mapping[str, Any]) -> str:
    """When a command last played or reused it, as text that sorts. Empty if that is not known."""
    played = (each.get("time", "") for each in manifest["invocations"])
    return max([manifest.get("reused", ""), *map(str, played)])


def with_latest(titles: Sequence[str], times: Sequence[str]) -> list[str]:
    """Of runs that have one title, as those of an edited plugin do, the last run says so."""
    marked_titles = []
    for title, time in zip(titles, times, strict=True):
        twins = [other for each, other in zip(titles, times, strict=True) if each == title]
        is_last = len(twins) > 1 and sum(other >= time for other in twins) == 1
        marked_titles.append(title + LATEST * is_last)
    return marked_titles


def only_latest(folders: Sequence[Path]) -> list[Path]:
    """Less each run that was repeated later, or one of whose players has changed since.

    A study's runs have one title, and all stay. So does what is no finished run, to be refused.
    """
    runs = [(run, run.read_result()) for run in map(RunFolder, folders) if run.manifest]
    runs = [(run, result) for run, result in runs if result and "among" not in result]
    newest: dict[object, object] = {}
    outdated = set()
    for run, stored in sorted(runs, key=lambda each: last_run(each[0].manifest), reverse=True):
        manifest, result = run.manifest, {**stored, "game": run.manifest["game"]}
        own: dict[object, object] = {
            (place, result[place]): [manifest[place].get(part) for part in _PROGRAM]
            for place in places_of(result)
        }
        for place in places_of(result):  # the same settings may name files that have changed
            given = {k: e for k, e in result["params"].items() if k.startswith(f"{place}.")}
            own["files", place, result[place], repr(given)] = file_digests(manifest[place])
        for place, digest in manifest.get("tensors", {}).items():  # which parameters may change
            own[place, result[place], repr(manifest[place]["params"])] = digest
        own[title_of(result), manifest["data"]["digest"]] = run.folder
        if [key for key, each in own.items() if newest.setdefault(key, each) != each]:
            outdated.add(run.folder)
    if outdated:
        log.info(
            "Leaving out %d of %d runs, which are not the latest.", len(outdated), len(folders)
        )
    return [each for each in folders if each not in outdated]
