"""Replaying stored runs whose game or agents are not reusable, and filing the results.

A replay plays into a hidden folder, so that the stored run stays whole if it is interrupted. When
it ends, it either joins a stored attempt that has the same episodes, or becomes a new attempt.
"""

import logging
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from isqa_bench_registry.errors import IsqaError
from isqa_bench_registry.seats import kind_at

from ..interfaces.suite import Dataset, Item
from ..store.files import locking, writing
from ..store.manifest import Manifest, changed_agent, identity_at
from ..store.run import RunFolder, reinstate, runs_in, supersede, superseded_among
from .manifests import folder_name
from .play import Cell, Play, missing_batches
from .suites import group_by_cluster
from .teams import Combination
from .tolerance import replay_difference

log = logging.getLogger(__name__)

_REPLAYS = ".replays"  # under --out, with a locked folder inside it for each command


@dataclass(frozen=True)
class Attempts:
    """The folders of one combination. Each holds one attempt, and none is ever overwritten.

    The second attempt has "take2" in its name, and so on. `names` are those of the suite and the
    agents, and `label` stands for the rules.
    """

    out: Path
    names: Sequence[str]
    label: Sequence[str]
    key: str

    def stored(self) -> list[RunFolder]:
        """Return the attempts that exist, with the latest first."""
        return [RunFolder(self._folder(number)) for number in self._numbers()]

    def next_folder(self) -> Path:
        """Return the folder for a new attempt."""
        return self._folder(max(self._numbers(), default=0) + 1)

    def _numbers(self) -> list[int]:
        folders = self.out.glob(f"*_{self.key[:12]}")
        matches = (re.search(r"_take(\d+)_\w+$", folder.name) for folder in folders)
        numbers = sorted({1, *(int(match[1]) for match in matches if match)}, reverse=True)
        return [number for number in numbers if self._folder(number).exists()]

    def _folder(self, number: int) -> Path:
        label = [*self.label, f"take{number}"] if number > 1 else self.label
        return self.out / folder_name(self.names, label, self.key)


@dataclass(frozen=True)
class Mismatch:
    """Why a replay does not match its stored run.

    It is `certain` if an agent's tensors or facts changed. Otherwise the agent may just be random.
    """

    reason: str
    certain: bool = False


@contextmanager
def replay_folder(out: Path) -> Iterator[Path]:
    """Yield this command's folder for replays, after moving in those of stopped commands."""
    folder = out / _REPLAYS / uuid.uuid4().hex
    with ExitStack() as locks:
        with locking(folder.parent):
            locks.enter_context(locking(folder))
            for other in sorted(folder.parent.glob("*/"), key=lambda path: path.stat().st_mtime):
                with suppress(IsqaError), locking(other, timeout=0):  # fails if it is in use
                    for run in other.glob("*/"):
                        shutil.rmtree(folder / run.name, ignore_errors=True)
                        run.rename(folder / run.name)
                    shutil.rmtree(other, ignore_errors=True)
        try:
            yield folder
        finally:
            if not any(folder.glob("*/")):
                with locking(folder.parent):
                    shutil.rmtree(folder, ignore_errors=True)


def find_mismatches(
    cells: Sequence[Cell], play: Play, data: Dataset[Item], batch_size: int
) -> list[Mismatch | None]:
    """Replay one stored batch of each cell's run, and return how each differs, if it does.

    `cells` are all those that `play` serves. The batch is taken from a cell's `missing`, so one
    with none is not checked.
    """
    ordered = [item.id for cluster in group_by_cluster(data.samples) for item in cluster]
    probes = [
        replace(cell, missing=set([id for id in ordered if id in cell.missing][:batch_size]))
        for cell in cells
    ]
    mismatches: list[Mismatch | None] = [None] * len(cells)
    for index, outcome in play(missing_batches(probes, data, batch_size)):
        probe = probes[index]
        if isinstance(outcome, IsqaError):
            cells[index].failure = outcome
        elif change := changed_agent(probe.run.manifest, outcome.tensors, outcome.facts):
            place, how = change
            name = probe.combination.agents[place].name
            mismatches[index] = Mismatch(f"the {place} {name} differs: {how}", certain=True)
        else:
            probe.unsaved = [*probe.unsaved, *outcome.records]
    for index, probe in enumerate(probes):
        if not mismatches[index]:
            difference = replay_difference(probe.combination.game, probe.run, [probe.unsaved])
            mismatches[index] = Mismatch(difference) if difference else None
    return mismatches


def file_replays(
    replays: Mapping[Cell, Attempts], played: Sequence[Cell], keep_apart: bool
) -> None:
    """Give each finished replay its folder, and supersede the runs that it shows to be stale.

    `played` are all the cells of the command. With `keep_apart`, every replay is a new attempt.
    """
    for out in dict.fromkeys(attempts.out for attempts in replays.values()):
        with locking(out / _REPLAYS):
            runs = {run.folder.name: run for run in runs_in(out)}
            stale = {}
            for cell, attempts in replays.items():
                if attempts.out == out and (run := _file_replay(cell, attempts, runs, keep_apart)):
                    stale[cell] = run
            if count := _supersede_outdated(stale, runs, played):
                log.info("It also supersedes %d other run(s) of that agent.", count)


def file_spot_checks(stale: Mapping[Cell, RunFolder], played: Sequence[Cell], out: Path) -> None:
    """Supersede the runs of the agents of each cell that failed to reproduce a stored run."""
    with locking(out / _REPLAYS):
        runs = {run.folder.name: run for run in runs_in(out)}
        count = _supersede_outdated(stale, runs, played)
    log.info("The new runs supersede %d earlier run(s) of that agent.", count)


def _file_replay(
    cell: Cell, attempts: Attempts, runs: dict[str, RunFolder], keep_apart: bool
) -> RunFolder | None:
    """Move a replay to its folder. Return the attempt from which it differs too much, if any."""
    superseded, stored = superseded_among(runs.values()), attempts.stored()
    current = [attempt for attempt in stored if attempt.folder.name not in superseded]
    same = None if keep_apart else _reproduced_attempt(cell.run, current, stored)
    cell.run = run = _merge(cell.run, same) if same else _publish(cell.run, attempts.next_folder())
    earlier = [attempt for attempt in current if attempt is not same]
    stale, cause = _first_difference(cell.combination, earlier, run)
    longer = [
        attempt for attempt in earlier if attempt.is_scored and attempt.played() > run.played()
    ]
    if longer and not (stale or keep_apart):  # it agrees within the tolerance, and covers more
        runs[longer[0].folder.name] = longer[0]
        supersede(longer[0], [run.folder.name])
        return None
    reinstate(run.folder.name, runs.values())
    runs[run.folder.name] = run
    supersede(run, (attempt.folder.name for attempt in earlier))
    if stale:
        log.info("%s supersedes %s, since %s.", run.folder, stale.folder, cause)
    return stale


def _reproduced_attempt(
    replay: RunFolder, current: Sequence[RunFolder], stored: Sequence[RunFolder]
) -> RunFolder | None:
    """Return the longest attempt whose episodes the replay reproduces exactly, if there is one."""
    # A superseded attempt counts again only if the replay covers all of its episodes.
    covered = [attempt for attempt in stored if attempt.played() <= replay.index.keys()]
    reproduced = [attempt for attempt in (*current, *covered) if _is_identical(attempt, replay)]
    return max(reproduced, key=lambda attempt: len(attempt.index), default=None)


def _is_identical(stored: RunFolder, replay: RunFolder) -> bool:
    shorter, longer = sorted((stored, replay), key=lambda run: len(run.played()))
    return not changed_agent(stored.manifest, {}, replay.manifest.get("facts", {})) and all(
        id in longer.index and longer.index[id].digest == episode.digest
        for id, episode in shorter.index.items()
    )


def _merge(replay: RunFolder, stored: RunFolder) -> RunFolder:
    """Add a replay's new episodes and its invocation to a stored attempt, and delete the replay."""
    manifest = replay.manifest.copy()
    if len(replay.index) < len(stored.index):  # the rest was played with the earlier tensors
        manifest.pop("tensors", None)
    for records in replay.records(replay.index.keys() - stored.index.keys()):
        stored.add(records)
    stored.begin(manifest, replay.manifest["invocations"][-1])
    shutil.rmtree(replay.folder)
    return stored


def _publish(replay: RunFolder, folder: Path) -> RunFolder:
    with writing(folder):
        replay.folder.rename(folder)
    run = RunFolder(folder)
    run.played()  # fills its index
    return run


def _first_difference(
    combination: Combination, earlier: Sequence[RunFolder], run: RunFolder
) -> tuple[RunFolder | None, str]:
    """Return the first earlier attempt that differs from a run beyond the tolerance, and how."""
    for attempt in earlier:
        if change := changed_agent(attempt.manifest, {}, run.manifest.get("facts", {})):
            return attempt, f"its {change[0]} differs: {change[1]}"
        if cause := replay_difference(combination.game, attempt, run.records(attempt.played())):
            return attempt, cause
    return None, ""


def _supersede_outdated(
    stale: Mapping[Cell, RunFolder], runs: Mapping[str, RunFolder], played: Sequence[Cell]
) -> int:
    """Supersede the other runs of the agents that changed, and return how many there were.

    `stale` maps a cell to the stored run that it differs from.
    """
    excluded = superseded_among(runs.values()) | {cell.run.folder.name for cell in played}
    others, count = [run for name, run in runs.items() if name not in excluded], 0
    for cell, stale_run in stale.items():
        outdated = _runs_of_changed_agents(cell, stale_run, others)
        supersede(cell.run, (run.folder.name for run in outdated))
        others = [run for run in others if run not in outdated]
        count += len(outdated)
    return count


def _runs_of_changed_agents(
    cell: Cell, stale: RunFolder, others: Sequence[RunFolder]
) -> list[RunFolder]:
    """Suspect the agents whose tensors changed, or else everything that is not reusable."""
    manifest, earlier = cell.run.manifest, stale.manifest.get("tensors", {})
    changed = {
        place: digest
        for place, digest in manifest.get("tensors", {}).items()
        if earlier.get(place) != digest
    }
    suspects = changed or cell.combination.not_reusable

    def had_suspect(other: Manifest, suspect: str) -> bool:
        if suspect == "game":
            return other.get("referee") == manifest["referee"]
        return any(
            _program_at(other, place) == _program_at(manifest, suspect)
            and digest != changed.get(suspect)
            for place, digest in other.get("tensors", {}).items()
        )

    return [run for run in others if any(had_suspect(run.manifest, place) for place in suspects)]


def _program_at(manifest: Manifest, place: str) -> tuple[str, str, str]:
    agent = identity_at(manifest, place)
    return kind_at(place), agent["name"], agent["source"]
