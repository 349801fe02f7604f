"""Deciding, for each combination of a sweep, what is reused, resumed or played again."""

import logging
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..interfaces.dataset import Dataset
from ..interfaces.suite import Item
from ..store.run import RunFolder, changed_agent
from ..store.superseded import runs_in, superseded_among
from .attempts import Attempts
from .combination import Combination
from .replaying import Obstacle, file_replays, file_spot_checks, replay_folder, resume_obstacles
from .spec import Spec
from .spot_checks import spot_checks
from .sweep import Cell, Play, Progress, missing_work, store

log = logging.getLogger(__name__)

_FORCE = " For an agent that is not deterministic, --resume carries on instead."


class Sweep(ExitStack):
    """The runs of one command. `add` each combination, and then `play` them together."""

    def __init__(self, spec: Spec, suite: str, data: Dataset[Item]) -> None:
        super().__init__()
        self._spec, self._suite, self._data = spec, suite, data
        self._ids = {sample.id for sample in data.samples}
        self._cells: dict[str, Cell] = {}
        self._manifests: dict[Cell, dict[str, object]] = {}
        self._attempts: dict[Cell, Attempts] = {}
        self._replays: list[Cell] = []
        self._interrupted: dict[Cell, RunFolder] = {}
        self._forced: dict[Cell, dict[str, str]] = {}  # the tensors with which each had begun
        self._superseded: dict[Path, set[str]] = {}

    @property
    def cells(self) -> list[Cell]:
        return [*self._cells.values()]

    @cached_property
    def unfinished(self) -> list[Cell]:
        """The cells whose agents must be loaded."""
        return [*(cell for cell in self.cells if cell.missing), *self._spot_checks.values()]

    @cached_property
    def _spot_checks(self) -> dict[Cell, Cell]:
        out = self._spec.out
        asked = {
            cell: own for cell, own in self._manifests.items() if self._attempts[cell].out == out
        }
        if self._spec.resume or not any(cell.combination.not_reusable for cell in asked):
            return {}
        return spot_checks(asked, [run for run in runs_in(out) if not self._is_superseded(run)])

    def add(self, combination: Combination, manifest: Mapping[str, object], out: Path) -> Cell:
        """Find the run of a combination under `out`. Combinations with one key share a cell."""
        if (key := str(manifest["key"])) in self._cells:
            return self._cells[key]
        names = [self._suite, *(each.name for each in combination.players.values())]
        attempts = Attempts(out, names, combination.label, key)
        stored = attempts.stored()
        cell = Cell(
            combination, stored[0] if stored else RunFolder(attempts.next_folder()), {*self._ids}
        )
        self._cells[key], self._attempts[cell], self._manifests[cell] = cell, attempts, {**manifest}
        if combination.not_reusable:
            if any(run.played() for run in stored):
                self._plan_replay(cell, stored[0])
        elif stored and self._spec.fresh:
            cell.run = RunFolder(attempts.next_folder())
            self._manifests[cell]["replaces"] = [run.folder.name for run in stored]
        else:
            cell.missing -= cell.run.played()
        return cell

    def play(self, play: Play, invocation: Mapping[str, object], show: Progress) -> None:
        """Play and store all that is missing, with the agents of the `unfinished` cells."""
        obstacles = self._obstacles(play)
        self._resume(obstacles)
        self._announce()
        for cell in (each for each in self.cells if not each.failure):
            if cell.run.manifest and not cell.run.index:  # it stopped before it stored an episode
                cell.run.amend(tensors={}, facts={})
            if cell.missing or not cell.run.manifest:
                cell.run.begin(self._manifests[cell], invocation)
            else:
                cell.run.amend(reused=invocation["time"])
        if cells := self.unfinished:
            size = self._spec.batch_size
            store(cells, play(missing_work(cells, self._data, size)), size, show)
        played = [cell for cell in self.cells if not cell.failure]
        finished = {cell: self._attempts[cell] for cell in self._replays if not cell.failure}
        file_replays(finished, played, keep_apart=self._spec.fresh)
        self._file_spot_checks(obstacles, played)
        for cell, tensors in self._forced.items():
            if change := changed_agent(cell.run.manifest, tensors, {}):
                log.warning(
                    "%s mixes two versions of its %s: %s. --fresh plays it again from the start.",
                    *(cell.run.folder, *change),
                )

    def _file_spot_checks(self, obstacles: Mapping[Cell, Obstacle], played: list[Cell]) -> None:
        """Runs whose agents are known to differ need nothing, since reports keep them apart."""
        stale = {}
        for cell, check in self._spot_checks.items():
            if (obstacle := obstacles.get(check)) and not (obstacle.known or cell.failure):
                log.info("%s is out of date, since %s.", check.run.folder, obstacle.reason)
                stale[cell] = check.run
        if stale:
            file_spot_checks(stale, played, self._spec.out)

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

    def _resume(self, obstacles: Mapping[Cell, Obstacle]) -> None:
        """Carry on with each interrupted run whose agents still play as they did."""
        for cell, run in self._interrupted.items():
            if cell.failure:
                continue
            if obstacle := obstacles.get(cell):
                folder, advice = (
                    self._attempts[cell].stored()[0].folder,
                    _FORCE * (not obstacle.known),
                )
                log.info("Starting %s again, since %s.%s", folder, obstacle.reason, advice)
            if obstacle or self._spec.fresh:
                shutil.rmtree(cell.run.folder, ignore_errors=True)
                cell.run = RunFolder(cell.run.folder)
                continue
            if self._spec.resume:
                self._forced[cell] = run.manifest.get("tensors", {})
                run.amend(tensors={})
            if run is not cell.run:
                self._replays.remove(cell)
            cell.run, cell.missing = run, self._ids - run.played()

    def _obstacles(self, play: Play) -> dict[Cell, Obstacle]:
        """Replay one batch of each interrupted run, and of each run that is spot-checked."""
        runs = {} if self._spec.fresh or self._spec.resume else dict(self._interrupted)
        runs |= {check: check.run for check in self._spot_checks.values()}
        if not runs:
            return {}
        probes = [
            replace(cell, run=run, missing=run.played())
            if (run := runs.get(cell))
            else replace(cell, missing=set())
            for cell in self.unfinished
        ]
        found = resume_obstacles(probes, play, self._data, self._spec.batch_size)
        for cell, probe in zip(self.unfinished, probes, strict=True):
            cell.failure = probe.failure
        return {cell: each for cell, each in zip(self.unfinished, found, strict=True) if each}

    def _announce(self) -> None:
        out = self._spec.out
        asked = (cell for cell in self.cells if self._attempts[cell].out == out)
        if reused := sum(len(self._ids) - len(cell.missing) for cell in asked):
            log.info("Reusing %d stored episodes from %s.", reused, out)
        replays = [cell for cell in self._replays if cell not in self._interrupted]
        plugins = (each for cell in replays for each in cell.combination.not_reusable.values())
        if names := sorted({f"{each.kind} {each.name}" for each in plugins}):
            log.info(
                "Playing %d stored run(s) again, since these are not declared reusable: %s.",
                *(len(replays), ", ".join(names)),
            )
