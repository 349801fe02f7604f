"""Playing stored runs again, where a game or an agent is not reusable.

A replay plays into a hidden folder, so that the stored run stays whole if it is interrupted. When
it ends, it either joins a stored attempt that has the same episodes, or becomes a new attempt.
"""

import logging
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from isqa_bench_registry.errors import IsqaError
from isqa_bench_registry.seats import kind_at

from ..interfaces.dataset import Dataset
from ..interfaces.suite import Item
from ..store.files import locking, writing
from ..store.run import RunFolder, changed_agent
from ..store.superseded import reinstate, runs_in, supersede, superseded_among
from .attempts import Attempts
from .combination import Combination
from .suites import by_unit
from .sweep import Cell, Play, missing_work
from .tolerance import replay_difference

log = logging.getLogger(__name__)

_FOLDER = ".replays"  # under --out, with a locked folder inside it for each command


@dataclass(frozen=True)
class Obstacle:
    """Why a stored run is not this team's. It may be chance, unless an agent is `known` changed."""

    reason: str
    known: bool = False


@contextmanager
def replay_folder(out: Path) -> Iterator[Path]:
    """Yield this command's folder for replays, with those that stopped commands left behind."""
    own = out / _FOLDER / uuid.uuid4().hex
    with ExitStack() as held:
        with locking(own.parent):
            held.enter_context(locking(own))
            for other in sorted(own.parent.glob("*/"), key=lambda each: each.stat().st_mtime):
                with suppress(IsqaError), locking(other, timeout=0):  # or its command is running
                    for run in other.glob("*/"):
                        shutil.rmtree(own / run.name, ignore_errors=True)
                        run.rename(own / run.name)
                    shutil.rmtree(other, ignore_errors=True)
        try:
            yield own
        finally:
            if not any(own.glob("*/")):
                with locking(own.parent):
                    shutil.rmtree(own, ignore_errors=True)


def resume_obstacles(
    cells: Sequence[Cell], play: Play, data: Dataset[Item], batch_size: int
) -> list[Obstacle | None]:
    """Replay one stored batch of each cell's run, and say why that run cannot be carried on.

    `cells` are all those that `play` serves. One whose `missing` is empty is not checked.
    """
    ordered = [item.id for unit in by_unit(data.samples) for item in unit]
    probes = [
        replace(cell, missing={*[id for id in ordered if id in cell.missing][:batch_size]})
        for cell in cells
    ]
    obstacles: list[Obstacle | None] = [None] * len(cells)
    for place, played in play(missing_work(probes, data, batch_size)):
        probe = probes[place]
        if isinstance(played, IsqaError):
            cells[place].failure = played
        elif change := changed_agent(probe.run.manifest, played.tensors, played.facts):
            role, how = change
            name = probe.combination.players[role].name
            obstacles[place] = Obstacle(f"the {role} {name} differs: {how}", known=True)
        else:
            probe.unsaved = [*probe.unsaved, *played.records]
    for place, probe in enumerate(probes):
        if not obstacles[place]:
            difference = replay_difference(probe.combination.game, probe.run, [probe.unsaved])
            obstacles[place] = Obstacle(difference) if difference else None
    return obstacles


def file_replays(
    replays: Mapping[Cell, Attempts], played: Sequence[Cell], keep_apart: bool
) -> None:
    """Give each finished replay its folder, and supersede the runs that it shows to be stale.

    `played` are all the cells of the command. With `keep_apart`, every replay is a new attempt.
    """
    for out in dict.fromkeys(attempts.out for attempts in replays.values()):
        with locking(out / _FOLDER):
            runs = {run.folder.name: run for run in runs_in(out)}
            changes = [
                (cell, stale)
                for cell, attempts in replays.items()
                if attempts.out == out and (stale := _file(cell, attempts, runs, keep_apart))
            ]
            if count := _supersede_outdated(changes, runs, played):
                log.info("It also supersedes %d other run(s) of that agent.", count)


def file_spot_checks(stale: Mapping[Cell, RunFolder], played: Sequence[Cell], out: Path) -> None:
    """Supersede the runs of the agents of each cell that did not repeat a stored run."""
    with locking(out / _FOLDER):
        runs = {run.folder.name: run for run in runs_in(out)}
        count = _supersede_outdated([*stale.items()], runs, played)
    log.info("The new runs supersede %d earlier run(s) of that agent.", count)


def _supersede_outdated(
    changes: Sequence[tuple[Cell, RunFolder]], runs: Mapping[str, RunFolder], played: Sequence[Cell]
) -> int:
    """`changes` pairs cells with stored runs that they differ from. Return the count superseded."""
    current = superseded_among(runs.values()) | {each.run.folder.name for each in played}
    others, count = [run for name, run in runs.items() if name not in current], 0
    for cell, stale in changes:
        outdated = _runs_of_changed_agents(cell, stale, others)
        supersede(cell.run, (run.folder.name for run in outdated))
        others, count = [run for run in others if run not in outdated], count + len(outdated)
    return count


def _file(
    cell: Cell, attempts: Attempts, runs: dict[str, RunFolder], keep_apart: bool
) -> RunFolder | None:
    """Move the replay to its folder. Return the attempt from which it differs too much, if any."""
    replay, superseded = cell.run, superseded_among(runs.values())
    stored = attempts.stored()
    current = [run for run in stored if run.folder.name not in superseded]
    # A superseded attempt counts again only if the replay vouches for all of its episodes.
    candidates = [*current, *(run for run in stored if run.played() <= replay.index.keys())]
    repeated = [] if keep_apart else [run for run in candidates if _is_repeated(run, replay)]
    same = max(repeated, key=lambda run: len(run.index), default=None)
    cell.run = run = _merge(replay, same) if same else _publish(replay, attempts.next_folder())
    name, earlier = run.folder.name, [each for each in current if each is not same]
    differences = ((each, _difference(cell.combination, each, run)) for each in earlier)
    stale, cause = next(((each, why) for each, why in differences if why), (None, None))
    longer = [each for each in earlier if each.is_scored and each.played() > run.played()]
    if longer and not (stale or keep_apart):
        runs[longer[0].folder.name] = longer[0]
        supersede(longer[0], [name])
        return None
    reinstate(name, runs.values())
    runs[name] = run
    supersede(run, (each.folder.name for each in earlier))
    if stale:
        log.info("%s supersedes %s, since %s.", run.folder, stale.folder, cause)
    return stale


def _is_repeated(stored: RunFolder, replay: RunFolder) -> bool:
    shorter, longer = sorted((stored, replay), key=lambda run: len(run.played()))
    return not changed_agent(stored.manifest, {}, replay.manifest.get("facts", {})) and all(
        id in longer.index and longer.index[id].digest == episode.digest
        for id, episode in shorter.index.items()
    )


def _merge(replay: RunFolder, stored: RunFolder) -> RunFolder:
    description = dict(replay.manifest)
    if len(replay.index) < len(stored.index):  # the rest was played with the earlier tensors
        description.pop("tensors", None)
    for records in replay.records(replay.index.keys() - stored.index.keys()):
        stored.add(records)
    stored.begin(description, replay.manifest["invocations"][-1])
    shutil.rmtree(replay.folder)
    return stored


def _publish(replay: RunFolder, folder: Path) -> RunFolder:
    with writing(folder):
        replay.folder.rename(folder)
    run = RunFolder(folder)
    run.played()
    return run


def _difference(combination: Combination, stored: RunFolder, run: RunFolder) -> str | None:
    if change := changed_agent(stored.manifest, {}, run.manifest.get("facts", {})):
        return f"its {change[0]} differs: {change[1]}"
    return replay_difference(combination.game, stored, run.records(stored.played()))


def _runs_of_changed_agents(
    cell: Cell, stale: RunFolder, others: Sequence[RunFolder]
) -> list[RunFolder]:
    """Blame the agents whose tensors changed, or else everything that is not reusable."""
    manifest, then = cell.run.manifest, stale.manifest.get("tensors", {})
    reloaded = {
        role: now for role, now in manifest.get("tensors", {}).items() if then.get(role) != now
    }
    roles = reloaded or cell.combination.not_reusable

    def had_changed_agent(run: RunFolder, role: str) -> bool:
        if role == "game":
            return bool(run.manifest.get("referee") == manifest["referee"])
        return any(
            kind_at(place) == kind_at(role)
            and all(run.manifest[place][key] == manifest[role][key] for key in ("name", "source"))
            and digest != reloaded.get(role)
            for place, digest in run.manifest.get("tensors", {}).items()
        )

    return [run for run in others if any(had_changed_agent(run, role) for role in roles)]
