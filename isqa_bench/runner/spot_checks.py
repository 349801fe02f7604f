"""Checking that a team's stored runs at other budgets come from the program that is now loaded.

Reports and boards put a team's budgets in one row. So before an agent that is not reusable plays
a new budget, it replays one batch of the latest stored run that would share that row.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..store.latest import last_run
from ..store.run import RunFolder
from .keys import make_key
from .sweep import Cell


def spot_checks(
    manifests: Mapping[Cell, Mapping[str, object]], stored: Sequence[RunFolder]
) -> dict[Cell, Cell]:
    """For one new cell of each row, return a cell that holds the stored run to check it against.

    `manifests` are those of the command's cells. A row needs no check if one of its stored runs
    is being played again anyway.
    """
    rows: dict[str, list[Cell]] = {}
    for cell, manifest in manifests.items():
        if cell.combination.not_reusable and cell.combination.game.ranking.axis:
            rows.setdefault(_row(cell, manifest), []).append(cell)
    checks = {}
    for row, (cell, *others) in rows.items():
        runs = [run for run in stored if run.is_scored and _row(cell, run.manifest) == row]
        keys = {manifests[each]["key"] for each in (cell, *others)}
        if runs and not any(run.manifest["key"] in keys for run in runs):
            latest = max(runs, key=lambda run: last_run(run.manifest))
            axis = str(cell.combination.game.ranking.axis)
            rules = replace(cell.combination.rules, **{axis: latest.manifest["rules"][axis]})
            checks[cell] = Cell(replace(cell.combination, rules=rules), latest, set())
    return checks


def _row(cell: Cell, manifest: Mapping[str, Any]) -> str:
    """Digest all that a run of this cell's game is, except its position on the ranking's axis."""
    parts = ("game", "referee", "suite", "data", "play_seed", *cell.combination.players)
    rules = {**manifest["rules"], cell.combination.game.ranking.axis: None}
    return make_key({"rules": rules, **{part: manifest.get(part) for part in parts}})
