"""Which games a page shows, and what it says of its runs."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..store.finished import (
    SCRIPTED,
    FinishedRun,
    marked,
    require_same_data,
    shared_ids,
    title_of,
)
from ..store.latest import last_run, with_latest
from ..store.privacy import public, public_id
from ..store.sharing import sharing_notices
from .comparison import Described, rule_notices

SCRIPTS = "These participants are scripts, not people."

_FILLED_IN = re.compile(
    rb'(?<=>Games on )[\w+@-]+(, split \S+)?(?=</)|<p class="notice">.*\n|(?<=json">)\{.*\}(?=</)'
)
# Of the two games' pages as version 0.1 wrote them, less what is filled in.
_FIRST_PAGES = {
    "b946abc219a07ee187f3c312b71350c2e3b6591fe5532670d4ff6ded95c00d5a",
    "ff21946892e611bcf94b96fe48747665f0ccf5b1cac9ffeca88209258be054c1",
}


def from_study(run: FinishedRun) -> bool:
    """Such a run holds what one participant saw, which differs from person to person."""
    return "among" in run.result


def public_notices(runs: Sequence[Described], with_settled: bool = True) -> list[str]:
    """What a reader must know of these runs, with one line for all of a study's scripts."""
    terms = [SimpleNamespace(manifest=r.manifest, result=_unscripted(r.result)) for r in runs]
    scripted = any(marked(run.result, SCRIPTED) for run in runs)
    shared = dict.fromkeys(each for run in runs for each in sharing_notices(run.result))
    return [*public(rule_notices(terms, with_settled)), *shared, *[SCRIPTS] * scripted]


def _unscripted(result: dict[str, Any]) -> dict[str, Any]:
    return {**result, "marks": {k: e for k, e in result["marks"].items() if SCRIPTED not in e}}


class Selection:
    """The games that all the runs played, or for a study those that any did, up to a limit."""

    def __init__(self, runs: Sequence[FinishedRun], limit: int) -> None:
        self.runs, self.cuts = runs, []
        if any(map(from_study, runs)):
            for run in runs:
                require_same_data(run, runs[0])
            longest_first = sorted(runs, key=lambda run: -len(run.ids))
            ids = list(dict.fromkeys(id for run in longest_first for id in run.ids))
        else:
            ids = shared_ids(runs)
            if any(len(run.ids) > len(ids) for run in runs):
                sizes = " and ".join(str(size) for size in dict.fromkeys(len(r.ids) for r in runs))
                self.cuts.append(
                    f"The runs have {sizes} games: all but the {len(ids)} that they share are "
                    "left out."
                )
        if len(ids) > limit:
            self.cuts.append(
                f"Showing the first {limit} of {len(ids)} games: --limit {len(ids)} shows all."
            )
        self.ids = ids[:limit]

    @property
    def notices(self) -> list[str]:
        return [*self.cuts, *public_notices(self.runs)]

    @property
    def titles(self) -> list[str]:
        titles = [title_of({**run.result, "params": run.public_params}) for run in self.runs]
        if any(map(from_study, self.runs)):
            return titles
        return with_latest(titles, [last_run(run.manifest) for run in self.runs])

    def shown_id(self, id: str) -> str:
        """An id that comes from a user's files may be a path."""
        from_files = any(each.get("data") for each in self.runs[0].manifest["invocations"])
        return public_id(id) if from_files else str(public(id))


def is_unedited_page(file: Path) -> bool:
    """Whether a file is a page of version 0.1, which kept no record of what it wrote."""
    return hashlib.sha256(_FILLED_IN.sub(b"", file.read_bytes())).hexdigest() in _FIRST_PAGES
