"""Rebuild leaderboards from their entries, check that they are current, or replay them."""

import argparse
import logging
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import METRICS

from ..games import other_game
from ..reports.console import progress_bar
from . import options

if TYPE_CHECKING:
    from ..boards.folder import BoardFolder
    from ..boards.schema import Entry, Replay

log = logging.getLogger(__name__)

_SLICE = 32


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "boards",
        type=options.path,
        nargs="*",
        default=[Path("leaderboards")],
        metavar="DIR",
        help="a board, or a folder of boards (default: leaderboards)",
    )
    add("--check", action="store_true", help="write nothing, and fail if a file is stale")
    add("--replay", action="store_true", help="replay the entries whose players are installed")
    add(
        "--limit",
        type=options.positive,
        default=_SLICE,
        metavar="N",
        help=f"how many questions of each entry to replay (default: {_SLICE})",
    )
    add("--judge", metavar="NAME", help="replay, and measure this distance where entries lack it")
    add("--data", type=options.path, metavar="PATH", help="the files of a suite that needs some")
    options.add_device(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..boards.build import refresh, stale_files
    from ..boards.folder import find_boards

    if args.judge:
        METRICS.component(args.judge)
        if args.check or not args.judge.endswith("-distance"):
            raise InputError("--judge takes a metric named NAME-distance, and no --check.")
    found = {path: find_boards(path) for path in args.boards}
    for path in (path for path, boards in found.items() if not boards):
        raise InputError(f"{path} holds no board. `isqa-bench submit RUN` starts one.")
    boards = [(each, each.entries()) for boards in found.values() for each in boards]
    faults = []
    for folder, entries in boards:
        replays = folder.replays(entries)
        if args.replay or args.judge:
            with redirect_stdout(sys.stderr):  # whatever plugins print stays out of the results
                faults += _replay(folder, entries, replays, args)
        stale = stale_files(folder, entries, replays)
        if args.check:
            faults += [f"{path} is stale: run `isqa-bench leaderboard`." for path in stale]
        else:
            refresh(stale)
        state = "current" if not stale else "stale" if args.check else "rebuilt"
        print(f"{folder.path}: {len(entries)} entries, {len(replays)} replayed; {state}.")
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    return 1 if faults else 0


def _replay(
    folder: "BoardFolder",
    entries: dict[str, "Entry"],
    replays: dict[str, "Replay"],
    args: argparse.Namespace,
) -> list[str]:
    """Return the faults. Without --check, `replays` and its file are brought up to date."""
    from ..boards.replay import Replayer
    from ..boards.schema import Replay

    if folder.board.needs_files and not args.data:
        log.warning("%s is not replayed: its suite needs --data.", folder.path)
        return []
    other = other_game(getattr(folder.board, "game", None), "replay")
    replayer = (other.Replayer if other else Replayer)(
        folder, entries, args.data if folder.board.needs_files else None, args.device
    )
    with progress_bar() as show:
        faults = replayer.faults(args.limit, show)
        for name, cause in replayer.absent.items():
            if args.check and name in replays:
                faults[name] = f"it is marked as replayed, but {cause.rstrip('.')}"
            else:
                log.info("%s is not replayed: %s", name, cause)
        if not args.check:
            passed = [name for name in replayer.playable if name not in faults]
            for name in faults:
                replays.pop(name, None)
            for name in passed:
                replays.setdefault(name, Replay(digest=entries[name].digest(), judges={}))
            judged = passed if args.judge and not other else []
            if lacking := [
                n for n in judged if args.judge not in {*entries[n].judges, *replays[n].judges}
            ]:
                for name, distances in replayer.judge(args.judge, lacking, show).items():
                    replays[name].judges[args.judge] = distances
            folder.write_replays(replays)
    return [f"{folder.path / 'entries' / name}: {cause}." for name, cause in faults.items()]
