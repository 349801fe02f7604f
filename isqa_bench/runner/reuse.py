"""Step 5: deciding, for each combination of a sweep, what is reused, resumed or played again.

A combination of reusable components plays only the episodes that its run lacks. Any other is
handled as follows, since it may have read a file that its key does not cover:

- If its run was finished, it is replayed in full. `replays` then files the result.
- If its run was interrupted, one stored batch is replayed. If that matches, the run is resumed.
- If it is new, but its team has stored runs at other budgets, the latest of those is spot-checked
  by replaying one batch. Reports put a team's budgets in one row, so all must be of one program.
"""

import logging
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..interfaces.suite import Dataset, Item
from ..store.latest import last_run
from ..store.manifest import Invocation, Manifest, changed_agent
from ..store.run import RunFolder, runs_in, superseded_among
from .language_models import announce_requests
from .manifests import key_with_rule
from .options import Spec
from .play import Cell, Play, Progress, missing_batches, save_outcomes
from .replays import (
    Attempts,
    Mismatch,
    file_replays,
    file_spot_checks,
    find_mismatches,
    replay_folder,
)
from .teams import Combination, alternatives_in_use

log = logging.getLogger(__name__)

_RESUME_ADVICE = " For an agent that is not deterministic, --resume carries on instead."


class Sweep(ExitStack):
    """The runs of one command. `add` each combination, and then `play` them together."""

    def __init__(self, spec: Spec, suite: str, data: Dataset[Item]) -> None:
        super().__init__()
        self._spec, self._suite, self._data = spec, suite, data
        self._ids = {sample.id for sample in data.samples}
        self._cells: dict[str, Cell] = {}  # by key
        self._manifests: dict[Cell, Manifest] = {}
        self._attempts: dict[Cell, Attempts] = {}
        self._replays: list[Cell] = []
        self._interrupted: dict[Cell, RunFolder] = {}
        self._forced: dict[Cell, dict[str, str]] = {}  # by --resume, with their earlier tensors
        self._superseded: dict[Path, set[str]] = {}  # the runs' names, by their parent folder

    @property
    def cells(self) -> list[Cell]:
        return list(self._cells.values())

    @cached_property
    def unfinished(self) -> list[Cell]:
        """The cells whose agents must be loaded. Read it only after the last `add`."""
        return [*(cell for cell in self.cells if cell.missing), *self._spot_checks.values()]

    def add(self, combination: Combination, manifest: Manifest, out: Path) -> Cell:
        """Find the run of a combination under `out`. Combinations with one key share a cell."""
        if (key := manifest["key"]) in self._cells:
            return self._cells[key]
        names = [self._suite, *(choice.name for choice in combination.agents.values())]
        attempts = Attempts(out, names, combination.label, key)
        stored = attempts.stored()
        run = stored[0] if stored else RunFolder(attempts.next_folder())
        cell = self._cells[key] = Cell(combination, run, set(self._ids))
        self._attempts[cell], self._manifests[cell] = attempts, manifest.copy()
        if combination.not_reusable:
            if any(attempt.played() for attempt in stored):
                self._plan_replay(cell, stored[0])
        elif stored and self._spec.fresh:
            cell.run = RunFolder(attempts.next_folder())
            self._manifests[cell]["replaces"] = [attempt.folder.name for attempt in stored]
        else:
            cell.missing -= cell.run.played()
        return cell

    def play(self, play: Play, invocation: Invocation, show: Progress) -> None:
        """Play and store all that is missing. `play` has the agents of the `unfinished` cells."""
        mismatches = self._probe(play)
        self._resume(mismatches)
        self._announce()
        self._write_manifests(invocation)
        if cells := self.unfinished:
            size = self._spec.batch_size
            save_outcomes(cells, play(missing_batches(cells, self._data, size)), size, show)
        played = [cell for cell in self.cells if not cell.failure]
        replayed = {cell: self._attempts[cell] for cell in self._replays if not cell.failure}
        file_replays(replayed, played, keep_apart=self._spec.fresh)
        self._file_spot_checks(mismatches, played)
        for cell, tensors in self._forced.items():
            if change := changed_agent(cell.run.manifest, tensors, {}):
                log.warning(
                    "%s mixes two versions of its %s: %s. --fresh plays it again from the start.",
                    *(cell.run.folder, *change),
                )

    @property
    def _requested(self) -> list[Cell]:
        """The cells other than baselines, which are stored in a folder of their own."""
        return [cell for cell in self.cells if self._attempts[cell].out == self._spec.out]

    @cached_property
    def _spot_checks(self) -> dict[Cell, Cell]:
        manifests = {cell: self._manifests[cell] for cell in self._requested}
        if self._spec.resume or not any(cell.combination.not_reusable for cell in manifests):
            return {}
        current = [run for run in runs_in(self._spec.out) if not self._is_superseded(run)]
        return _plan_spot_checks(manifests, current)

    @cached_property
    def _replay_folder(self) -> Path:
        return self.enter_context(replay_folder(self._spec.out))

    def _plan_replay(self, cell: Cell, latest: RunFolder) -> None:
        cell.run = RunFolder(self._replay_folder / self._attempts[cell].key[:12])
        self._replays.append(cell)
        if cell.run.played():
            self._interrupted[cell] = cell.run
        elif not (latest.is_scored or self._is_superseded(latest)):
            self._interrupted[cell] = latest

    def _is_superseded(self, run: RunFolder) -> bool:
        if (out := run.folder.parent) not in self._superseded:
            self._superseded[out] = superseded_among(runs_in(out))
        return run.folder.name in self._superseded[out]

    def _probe(self, play: Play) -> dict[Cell, Mismatch]:
        """Replay one batch of each interrupted or spot-checked run, and return the mismatches."""
        runs = {} if self._spec.fresh or self._spec.resume else dict(self._interrupted)
        runs |= {check: check.run for check in self._spot_checks.values()}
        if not runs:
            return {}
        probes = [
            replace(cell, run=runs[cell], missing=runs[cell].played())
            if cell in runs
            else replace(cell, missing=set())
            for cell in self.unfinished
        ]
        results = find_mismatches(probes, play, self._data, self._spec.batch_size)
        mismatches = {}
        for cell, probe, mismatch in zip(self.unfinished, probes, results, strict=True):
            cell.failure = probe.failure
            if mismatch:
                mismatches[cell] = mismatch
        return mismatches

    def _resume(self, mismatches: Mapping[Cell, Mismatch]) -> None:
        """Continue each interrupted run whose agents still play as they did. Restart the others."""
        for cell, run in self._interrupted.items():
            if cell.failure:
                continue
            if mismatch := mismatches.get(cell):
                folder = self._attempts[cell].stored()[0].folder
                advice = "" if mismatch.certain else _RESUME_ADVICE
                log.info("Starting %s again, since %s.%s", folder, mismatch.reason, advice)
            if mismatch or self._spec.fresh:
                shutil.rmtree(cell.run.folder, ignore_errors=True)
                cell.run = RunFolder(cell.run.folder)
                continue
            if self._spec.resume:
                self._forced[cell] = run.manifest.get("tensors", {})
                run.amend({"tensors": {}})
            if run is not cell.run:
                self._replays.remove(cell)
            cell.run, cell.missing = run, self._ids - run.played()

    def _announce(self) -> None:
        if reused := sum(len(self._ids) - len(cell.missing) for cell in self._requested):
            log.info("Reusing %d stored episodes from %s.", reused, self._spec.out)
        replays = [cell for cell in self._replays if cell not in self._interrupted]
        plugins = (plugin for cell in replays for plugin in cell.combination.not_reusable.values())
        if names := sorted({f"{plugin.kind} {plugin.name}" for plugin in plugins}):
            log.info(
                "Playing %d stored run(s) again, since these are not declared reusable: %s.",
                *(len(replays), ", ".join(names)),
            )
        work = ((cell.combination, cell.missing) for cell in self.cells if not cell.failure)
        announce_requests(work, self._data.samples)

    def _write_manifests(self, invocation: Invocation) -> None:
        for cell in self.cells:
            if cell.failure:
                continue
            if cell.run.manifest and not cell.run.index:  # it stopped before it stored an episode
                cell.run.amend({"tensors": {}, "facts": {}})
            if cell.missing or not cell.run.manifest:
                cell.run.begin(self._manifests[cell], invocation)
            else:
                cell.run.amend({"reused": invocation["time"]})

    def _file_spot_checks(self, mismatches: Mapping[Cell, Mismatch], played: list[Cell]) -> None:
        """Supersede outdated runs. Reports already separate agents that certainly differ."""
        stale = {}
        for cell, check in self._spot_checks.items():
            if (mismatch := mismatches.get(check)) and not (mismatch.certain or cell.failure):
                log.info("%s is out of date, since %s.", check.run.folder, mismatch.reason)
                stale[cell] = check.run
        if stale:
            file_spot_checks(stale, played, self._spec.out)


def _plan_spot_checks(
    manifests: Mapping[Cell, Manifest], stored: Sequence[RunFolder]
) -> dict[Cell, Cell]:
    """For one new cell of each row of a report, return a cell with the stored run to check.

    A row needs no check if one of its stored runs is being replayed anyway.
    """
    rows: dict[str, list[Cell]] = {}
    for cell, manifest in manifests.items():
        if cell.combination.not_reusable and (axis := _axis_of(cell.combination)):
            rows.setdefault(key_with_rule(manifest, axis, None), []).append(cell)
    checks = {}
    for row in rows.values():
        cell, axis = row[0], str(_axis_of(row[0].combination))
        runs = [run for run in stored if _differs_only_in(axis, run, manifests[cell])]
        keys = {manifests[member]["key"] for member in row}
        if runs and not any(run.manifest["key"] in keys for run in runs):
            latest = max(runs, key=lambda run: last_run(run.manifest))
            rules = replace(cell.combination.rules, **{axis: latest.manifest["rules"][axis]})
            checks[cell] = Cell(replace(cell.combination, rules=rules), latest, set())
    return checks


def _axis_of(combination: Combination) -> str | None:
    """Return the flag along which a report puts this combination's runs in one row."""
    alternatives = alternatives_in_use(combination.game, combination.rules)
    return alternatives[0].name if alternatives else combination.game.ranking.axis


def _differs_only_in(rule: str, run: RunFolder, manifest: Manifest) -> bool:
    value = run.manifest["rules"].get(rule)
    return run.is_scored and run.manifest["key"] == key_with_rule(manifest, rule, value)
