"""`submit`: add entries to a board, on which a name and a version always mean one program."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from isqa_bench_registry.errors import InputError, IsqaError
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry
from isqa_bench_registry.seats import kind_at

from ..store.finished import SEEN, SEEN_NOTE, FinishedRun
from ..store.run import RunFolder
from .describing import examples_of
from .find_or_start import board_for, start_board
from .folder import BoardFolder
from .kinds import open_board
from .schema import Changes, Entry, Replay, model_digest
from .submission import entry_of

log = logging.getLogger(__name__)

_NEW_VERSION = "Give the changed agent a new version."


@dataclass(frozen=True)
class ReplayOptions:
    """What a replay needs, in case changed code must show that it plays as before."""

    files: Path | None
    device: str | None
    show: Callable[[str, int, int], None]


@dataclass
class _Submission:
    """A new entry, and the folder of the run that it is made from."""

    entry: Entry
    run: Path

    def refusal(self, role: str, other: str, cause: str) -> InputError:
        agent = self.entry.team[role]
        return InputError(
            f"{self.run}: its {role} {agent.name} has changed since version {agent.version} "
            f"played {other}, and {cause}. {_NEW_VERSION}"
        )


def submit(
    runs: Sequence[Path], target: Path | None, options: ReplayOptions
) -> tuple[Path, list[Path]]:
    """Write an entry for each run, and return the paths of the board and of the entries.

    If any run is refused, nothing is written.
    """
    first = FinishedRun(min(runs, key=_changed_rules))  # a new board ranks under this run's rules
    path = target or board_for(first, runs)
    with _started_if_new(path, first, runs):
        folder = open_board(path)
        submissions = _submissions(runs, folder)
        _require_same_programs(folder, submissions, options)
        replays = _carry_over(folder, submissions)
    entries = {name: submission.entry for name, submission in submissions.items()}
    for name, entry in entries.items():
        if name in folder.entries:
            log.info("Replacing %s, which has the same agents, weights and rules.", name)
        if entry.marked(SEEN):
            log.info("%s is not ranked, since an agent was %s.", name, SEEN_NOTE)
    folder.write_entries(entries, replays)
    if folder.example_ids and not folder.methods.examples:
        _record_examples(first, folder, options.files)
    return path, [path / "entries" / name for name in entries]


def _changed_rules(run: Path) -> int:
    """Return how many of a run's rules were set to other values than their defaults."""
    return sum(key.startswith("rules.") for key in RunFolder(run).read_result().get("params", ()))


@contextmanager
def _started_if_new(path: Path, first: FinishedRun, runs: Sequence[Path]) -> Iterator[None]:
    """Start a board if there is none at the path, and remove it again if the block fails."""
    if (path / "board.json").exists():
        yield
        return
    new_folders = list(takewhile(lambda parent: not parent.exists(), (path, *path.parents)))
    start_board(path, first, [RunFolder(run).read_result() for run in runs])
    try:
        yield
    except BaseException:
        for name in ("board.json", "questions.json"):
            (path / name).unlink()
        for folder in new_folders:
            folder.rmdir()
        raise
    log.info("Started the board %s, on these %d items.", path, len(first.ids))


def _record_examples(run: FinishedRun, folder: BoardFolder, files: Path | None) -> None:
    from ..runner.suites import suite_of

    try:
        dataset = folder.game.dataset(suite_of(run, files), 1, str(run.folder))
        folder.write_methods(examples=examples_of(run, folder, lambda: dataset))
    except IsqaError as error:
        log.info("Its pages will not show what the agents were given: %s", error)


def _submissions(runs: Sequence[Path], folder: BoardFolder) -> dict[str, _Submission]:
    """Return the new entries by file name. One that replaces an entry takes that one's name."""
    names = {(old.method_key(), old.position): name for name, old in folder.entries.items()}
    submissions: dict[str, _Submission] = {}
    for run in dict.fromkeys(runs):
        entry = entry_of(FinishedRun(run), folder)
        name = names.get((entry.method_key(), entry.position)) or _file_name(entry, folder)
        if name in submissions:
            raise InputError(
                f"{submissions[name].run} and {run} have the same agents, versions, weights and "
                "rules. Add --latest to submit the one that was run last, or give the changed "
                "agent a new version."
            )
        submissions[name] = _Submission(entry, run)
    return submissions


def _file_name(entry: Entry, folder: BoardFolder) -> str:
    agents = [
        re.sub(r"[^\w+@-]", "-", agent.name, flags=re.A)[:24] for agent in entry.team.values()
    ]
    parts = [*agents, folder.adapter.file_tag(entry), entry.method_key()[:8]]
    return "_".join(filter(None, parts)) + ".json"


def _require_same_programs(
    folder: BoardFolder, submissions: Mapping[str, _Submission], options: ReplayOptions
) -> None:
    """Refuse changed code under an old version, unless it reproduces that version's entries."""
    entries = folder.entries | {name: new.entry for name, new in submissions.items()}
    to_replay: dict[str, tuple[_Submission, str]] = {}  # with the role whose code has changed
    for name, submission in submissions.items():
        if name in folder.entries:
            _check_replacement(folder, name, submission)
        if affected := _entries_of_other_code(submission.entry, entries, folder.entries):
            # The new entry's own replay shows that the installed code is the submitted code.
            affected[name] = next(iter(affected.values()))
            for other, role in affected.items():
                to_replay.setdefault(other, (submission, role))
    if not to_replay:
        return

    from .replay import Replayer

    first, _ = next(iter(to_replay.values()))
    played_on = RunFolder(first.run).manifest["invocations"][-1].get("data")
    replayer = Replayer(folder, options.files or played_on, options.device)
    log.info("An agent has changed under one version: replaying %d entries.", len(to_replay))
    report = replayer.replay_outcomes({name: entries[name] for name in to_replay}, options.show)
    causes = report.faults | {
        name: f"that cannot be replayed, as {cause.rstrip('.')} (--plugin FILE loads an agent)"
        for name, cause in report.skipped.items()
    }
    for name, cause in causes.items():
        submission, role = to_replay[name]
        raise submission.refusal(role, name, cause)


def _check_replacement(folder: BoardFolder, name: str, submission: _Submission) -> None:
    """Refuse an entry from changed code that disagrees with the entry that it replaces."""
    old, new = folder.entries[name], submission.entry
    # An agent that is not reusable may have read other files, which its source does not show.
    not_reusable = RunFolder(submission.run).manifest.get("tensors", {})
    changed = [role for role in new.team if _has_other_code(new, old, role)] or [*not_reusable]
    if changed and (cause := folder.adapter.disagreement(old, new)):
        raise submission.refusal(changed[0], name, cause)


def _entries_of_other_code(
    entry: Entry, entries: Mapping[str, Entry], on_board: Mapping[str, Entry]
) -> dict[str, str]:
    """Return the entries to replay because one of this entry's agents has changed, with its role.

    These are all such entries of its own row. If there are none and the code is new to the board,
    one entry of another row is enough. The project's own checks cover the built-in agents.
    """
    affected, method = {}, entry.method_key()
    for role, agent in entry.team.items():
        changed = [name for name, other in entries.items() if _has_other_code(entry, other, role)]
        names = [name for name in changed if entries[name].method_key() == method]
        if not (
            names or _is_known(entry, role, on_board.values()) or _is_built_in(role, agent.name)
        ):
            names = changed[:1]
        affected.update(dict.fromkeys(names, role))
    return affected


def _has_other_code(entry: Entry, other: Entry, role: str) -> bool:
    """Return whether two entries have the same agent in a role, apart from its code."""
    return entry.team[role] == other.team.get(role) and entry.source(role) != other.source(role)


def _is_known(entry: Entry, role: str, on_board: Iterable[Entry]) -> bool:
    return any(other.source(role) == entry.source(role) for other in on_board)


def _is_built_in(role: str, name: str) -> bool:
    installed = registry(kind_at(role))
    return name in installed and is_built_in(installed.component(name))


def _carry_over(folder: BoardFolder, submissions: Mapping[str, _Submission]) -> dict[str, Replay]:
    """Give each new entry the metrics and the mark of an entry that it replaces and agrees with.

    Return all the replay marks that the board should then have.
    """
    replays, shown = dict(folder.replays), folder.shown_entries()
    for name in submissions.keys() & folder.entries.keys():
        submission, replay = submissions[name], replays.pop(name, None)
        if cause := folder.adapter.disagreement(shown[name], submission.entry):
            if name in folder.replayed():
                raise InputError(
                    f"{submission.run} cannot replace {name}, which is replayed: {cause}. "
                    f"{_NEW_VERSION}"
                )
            continue
        entry = submission.entry = submission.entry.completed_by(folder.entries[name])
        if replay:
            whole = replay.whole and Changes.between(entry, shown[name])
            replays[name] = Replay(digest=model_digest(entry), judges=replay.judges, whole=whole)
            if whole and (new := entry.metric_models().keys() - shown[name].metric_models()):
                log.info(
                    "%s keeps its mark, so the board shows its %s only after "
                    "`leaderboard --replay --unmarked`.",
                    name,
                    ", ".join(sorted(new)),
                )
    return replays
