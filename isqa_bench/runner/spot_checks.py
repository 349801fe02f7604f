"""Checking that a team's stored runs at other budgets come from the program that is now loaded.

Reports and boards put a team's budgets in one row. So before an agent that is not reusable plays
a new budget, it replays one batch of the latest stored run that would share that row.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..store.latest import last_run
from ..store.run import RunFolder
from .manifests import key_with_rule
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
        if cell.combination.not_reusable and (axis := cell.combination.game.ranking.axis):
            rows.setdefault(key_with_rule(manifest, axis, None), []).append(cell)
    checks = {}
    for cell, *others in rows.values():
        axis = str(cell.combination.game.ranking.axis)
        runs = [run for run in stored if _differs_only_in(axis, run, manifests[cell])]
        keys = {manifests[each]["key"] for each in (cell, *others)}
        if runs and not any(run.manifest["key"] in keys for run in runs):
            latest = max(runs, key=lambda run: last_run(run.manifest))
            rules = replace(cell.combination.rules, **{axis: latest.manifest["rules"][axis]})
            checks[cell] = Cell(replace(cell.combination, rules=rules), latest, set())
    return checks


def _differs_only_in(rule: str, run: RunFolder, manifest: Mapping[str, object]) -> bool:
    value = run.manifest["rules"].get(rule)
    return run.is_scored and run.manifest["key"] == key_with_rule(manifest, rule, value)
