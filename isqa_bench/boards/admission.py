"""`submit`: letting entries onto a board, where a name and version stand for one program."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError, IsqaError
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry
from isqa_bench_registry.seats import kind_at

from ..store.finished import SEEN, SEEN_NOTE, FinishedRun
from ..store.run import RunFolder
from .agreement import disagreement
from .describing import examples_of
from .folder import BoardFolder
from .kinds import open_board
from .placing import board_for, start
from .schema import AnyEntry, Replay
from .submission import entry_of

log = logging.getLogger(__name__)

_AWAITS_REPLAY = (
    "%s keeps its mark, so the board shows its %s only after `leaderboard --replay --unmarked`."
)


@dataclass(frozen=True)
class Replaying:
    """What a replay needs, should changed code have to show that it plays as it did."""

    files: Path | None
    device: str | None
    show: Callable[[str, int, int], None]


def submit(
    folders: Sequence[Path], target: Path | None, replaying: Replaying
) -> tuple[Path, list[Path]]:
    """Return the board, and each run's entry. If one run is refused, nothing is written."""
    first = FinishedRun(folders[0])
    path = target or board_for(first)
    made = list(takewhile(lambda each: not each.exists(), (path, *path.parents)))
    if started := not (path / "board.json").exists():
        start(path, first, [RunFolder(folder).read_result() for folder in folders])
    try:
        board = open_board(path)
        standing = board.entries()
        replays = board.replays(standing)
        entries, origins = _entries(folders, board, standing)
        _require_one_program(board, standing, entries, origins, replaying)
        marks = _carry_over(board, standing, entries, origins, replays)
    except BaseException:
        for name in ("board.json", "questions.json") if started else ():
            (path / name).unlink()
        for folder in made:
            folder.rmdir()
        raise
    if started:
        log.info("Started the board %s, on these %d questions.", path, len(first.ids))
    for name in filter(standing.__contains__, entries):
        log.info("Replacing %s, which has the same players, weights and rules.", name)
    for name in (name for name, entry in entries.items() if entry.marked(SEEN)):
        log.info("%s is not ranked, since an agent was %s.", name, SEEN_NOTE)
    board.write_entries(entries, replays, marks)
    if board.shown_ids and not board.methods.examples:
        _take_examples(first, board, replaying.files)
    return path, [path / "entries" / name for name in entries]


def _take_examples(run: FinishedRun, board: BoardFolder, files: Path | None) -> None:
    from ..runner.suites import suite_of

    try:
        data = board.game.dataset(suite_of(run, files), 1, str(run.folder))
        board.write_methods(examples=examples_of(run, board, lambda: data))
    except IsqaError as error:
        log.info("Its pages will not show what the players were given: %s", error)


def _entries(
    folders: Sequence[Path], board: BoardFolder, standing: Mapping[str, AnyEntry]
) -> tuple[dict[str, AnyEntry], dict[str, Path]]:
    """Each by its file's name, and the run that it is from."""
    entries: dict[str, AnyEntry] = {}
    origins: dict[str, Path] = {}
    places = {(each.method(), each.label): name for name, each in standing.items()}
    for folder in dict.fromkeys(folders):
        entry = entry_of(FinishedRun(folder), board)
        names = (re.sub(r"[^\w+@-]", "-", each.name, flags=re.A) for each in entry.players.values())
        stem = "_".join([*(name[:24] for name in names), *filter(None, [entry.label])])
        name = places.get((entry.method(), entry.label), f"{stem}_{entry.method()[:8]}.json")
        if origins.setdefault(name, folder) != folder:
            raise InputError(
                f"{origins[name]} and {folder} have the same players, versions, weights and rules. "
                "Add --latest to submit the one that was run last, or give the changed player a "
                "new version."
            )
        entries[name] = entry
    return entries, origins


def _require_one_program(
    board: BoardFolder,
    standing: Mapping[str, AnyEntry],
    entries: Mapping[str, AnyEntry],
    origins: Mapping[str, Path],
    replaying: Replaying,
) -> None:
    """Changed code keeps its version only if it still gives what stands under that version."""
    everyone = {**standing, **entries}
    accused: dict[str, tuple[Path, AnyEntry, str]] = {}
    for name, entry in entries.items():
        if name in standing:
            # The source of an agent that is not reusable does not say what it read.
            unkeyed = RunFolder(origins[name]).manifest.get("tensors", {})
            role = _recoded(entry, standing[name], [*entry.players]) or next(iter(unkeyed), None)
            if role and (cause := disagreement(standing[name], entry)):
                raise _refusal(origins[name], entry, role, name, cause)
        if witnesses := _witnesses(entry, everyone, standing):
            # Its own replay shows that the installed code is the code that was submitted.
            for other, role in {**witnesses, name: next(iter(witnesses.values()))}.items():
                accused.setdefault(other, (origins[name], entry, role))
    if not accused:
        return

    from .replay import Replayer

    origin = next(iter(accused.values()))[0]
    played_on = FinishedRun(origin).manifest["invocations"][-1].get("data")
    replayer = Replayer(board, replaying.files or played_on, replaying.device)
    log.info("An agent has changed under one version: replaying %d entries.", len(accused))
    verdicts = replayer.answers({name: everyone[name] for name in accused}, replaying.show)
    for name, cause in verdicts.faults.items():
        raise _refusal(*accused[name], name, cause)
    for name, cause in verdicts.absent.items():
        needs = f"that cannot be replayed, as {cause.rstrip('.')} (--plugin FILE loads a player)"
        raise _refusal(*accused[name], name, needs)


def _witnesses(
    entry: AnyEntry, everyone: Mapping[str, AnyEntry], standing: Mapping[str, AnyEntry]
) -> dict[str, str]:
    """The entries that other code played under one of its names, each with that player's role.

    They are all those of its row, or else one from elsewhere if the code is new to the board. The
    project's own checks see to it that a built-in player still plays the other rows.
    """
    found, method = {}, entry.method()
    for role, player in entry.players.items():
        others = [name for name, each in everyone.items() if _recoded(entry, each, [role])]
        own_row = [name for name in others if everyone[name].method() == method]
        known = any(each.source(role) == entry.source(role) for each in standing.values())
        installed = registry(kind_at(role))
        built_in = player.name in installed and is_built_in(installed.component(player.name))
        found.update(dict.fromkeys(own_row or ([] if known or built_in else others[:1]), role))
    return found


def _recoded(entry: AnyEntry, other: AnyEntry, roles: Sequence[str]) -> str | None:
    """A role in which they have one player by name, version, weights and settings, but not code."""
    same = (role for role in roles if entry.players[role] == other.players.get(role))
    return next((role for role in same if entry.source(role) != other.source(role)), None)


def _refusal(origin: Path, entry: AnyEntry, role: str, other: str, cause: str) -> InputError:
    player = entry.players[role]
    return InputError(
        f"{origin}: its {role} {player.name} has changed since version "
        f"{player.version} played {other}, and {cause}. Give the changed player a new version."
    )


def _carry_over(
    board: BoardFolder,
    standing: Mapping[str, Any],
    entries: dict[str, AnyEntry],
    origins: Mapping[str, Path],
    replays: Mapping[str, Replay],
) -> dict[str, Replay]:
    """An entry of the same games keeps all that the one before had. Return the board's replays."""
    marks, shown = dict(replays), board.shown(standing, replays)
    for name in entries.keys() & standing.keys():
        replay = marks.pop(name, None)
        if not (cause := disagreement(shown[name], entries[name])):
            entry = entries[name] = entries[name].completed_by(standing[name])
            if replay:
                whole = None if replay.whole is None else shown[name].beyond(entry)
                marks[name] = Replay(digest=entry.digest(), judges=replay.judges, whole=whole)
                if whole is not None and (new := entry.measures().keys() - shown[name].measures()):
                    log.info(_AWAITS_REPLAY, name, ", ".join(sorted(new)))
        elif replay and replay.whole is not None:
            raise InputError(
                f"{origins[name]} cannot replace {name}, which is replayed: {cause}. Give the "
                "changed player a new version."
            )
    return marks
