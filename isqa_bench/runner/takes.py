"""Which folder a combination plays into.

One key has several takes where its players' inputs changed, or where --fresh asked for another.
None is ever overwritten.
"""

import logging
import re
from pathlib import Path

from ..store.run import RunFolder
from .combination import Combination
from .inputs import changed
from .manifests import folder_name
from .spec import Spec

log = logging.getLogger(__name__)


def take_for(
    spec: Spec, suite: str, combination: Combination, key: str
) -> tuple[RunFolder, list[str]]:
    """The latest take that still holds, or a new one, and the names of those that it replaces."""
    names = [suite, *(choice.name for choice in combination.players.values())]

    def folder(number: int) -> Path:
        label = [*combination.label, *[f"take{number}"] * (number > 1)]
        return spec.out / folder_name(names, label, key)

    later = (re.search(r"_take(\d+)_\w+$", each.name) for each in spec.out.glob(f"*_{key[:12]}"))
    numbers = sorted({1, *(int(each[1]) for each in later if each)}, reverse=True)
    takes = [RunFolder(folder(number)) for number in numbers if folder(number).exists()]
    if not takes:
        return RunFolder(folder(1)), []
    if spec.fresh:
        return RunFolder(folder(numbers[0] + 1)), [each.folder.name for each in takes]
    causes = []
    for run in takes:
        if not (changes := _changes(run, combination)):
            return run, []
        causes += changes
        if "replaces" in run.manifest:
            break
    log.info("%s has changed since %s, so that is played again.", causes[0], takes[0].folder)
    return RunFolder(folder(numbers[0] + 1)), []


def _changes(run: RunFolder, combination: Combination) -> list[str]:
    inputs = run.manifest.get("inputs", {})
    return [
        place
        for role, choice in combination.players.items()
        for place in changed(inputs.get(role, {}), choice.component)
    ]
