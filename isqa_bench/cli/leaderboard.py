"""Rebuild leaderboards from their entries, check that they are current, or replay them."""

import argparse
import logging
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import METRICS

from ..reports.console import progress_bar
from . import options

if TYPE_CHECKING:
    from ..boards.folder import BoardFolder
    from ..boards.schema import AnyEntry, Replay

log = logging.getLogger(__name__)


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
    add(
        "--replay",
        action="store_true",
        help="verify each entry whose players are installed, by playing all of it again",
    )
    add(
        "--limit",
        type=options.positive,
        metavar="N",
        help="replay only N questions of each entry: a check for drift, which marks nothing",
    )
    add(
        "--unmarked",
        action="store_true",
        help="replay only the entries that are still self-reported, as after an interruption",
    )
    add("--judge", metavar="NAME", help="measure this judge where entries lack it")
    add(
        "--describe",
        action="store_true",
        help="record what the installed players say of themselves, and take their pictures",
    )
    add(
        "--pair",
        nargs=2,
        metavar="NAMES",
        help="test one row against another, each given by a comma list of its players",
    )
    add("--data", type=options.path, metavar="PATH", help="the files of a suite that needs some")
    options.add_reference(parser)
    options.add_device(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..boards.build import refresh, stale_files
    from ..boards.folder import replayed
    from ..boards.index import stale_index
    from ..boards.kinds import board_paths, open_board
    from ..interfaces.metric import is_judge
    from ..reports.numbers import counted

    if args.judge:
        METRICS.component(args.judge)
        if args.check or not is_judge(args.judge):
            raise InputError("--judge takes recognition or a metric NAME-distance, and no --check.")
    if args.describe and args.check:
        raise InputError("--describe writes methods.json, so it takes no --check.")
    if args.limit and not (args.replay or args.judge):
        raise InputError("--limit is for --replay.")
    if args.unmarked and (args.limit or not args.replay):
        raise InputError("--unmarked is for a whole --replay.")
    found = {path: [*map(open_board, board_paths(path))] for path in args.boards}
    for path in (path for path, boards in found.items() if not boards):
        raise InputError(f"{path} holds no board. `isqa-bench submit RUN` starts one.")
    boards = [(each, each.entries()) for boards in found.values() for each in boards]

    if args.pair:
        if len(boards) > 1 or args.replay or args.judge or args.describe:
            raise InputError("--pair takes the folder of one board, and changes nothing in it.")
        print(_tested(*boards[0], *args.pair))
        return 0

    def settle(stale: dict[Path, bytes | None]) -> list[str]:
        if args.check:
            return [f"{path} is stale: run `isqa-bench leaderboard`." for path in stale]
        refresh(stale)
        return []

    faults = []
    for folder, entries in boards:
        replays = folder.replays(entries)
        if args.replay or args.judge or args.describe:
            with redirect_stdout(sys.stderr):  # whatever plugins print stays out of the results
                faults += _replay(folder, entries, replays, args)
        stale = stale_files(folder, entries, replays)
        faults += settle(stale)
        state = "current" if not stale else "stale" if args.check else "rebuilt"
        count = counted(len(entries), "entry", "entries")
        print(f"{folder.path}: {count}, {len(replayed(replays))} replayed; {state}.")
    faults += settle({file: new for path in found for file, new in stale_index(path).items()})
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    return 1 if faults else 0


def _tested(folder: "BoardFolder", entries: dict[str, "AnyEntry"], first: str, second: str) -> str:
    from ..boards.answer import between
    from ..boards.kinds import kind_of

    page = kind_of(folder.game).page(folder, entries, folder.replays(entries))
    return between(page, page.pairs.find(first), page.pairs.find(second))


def _replay(
    folder: "BoardFolder",
    entries: dict[str, "AnyEntry"],
    replays: dict[str, "Replay"],
    args: argparse.Namespace,
) -> list[str]:
    """Return the faults. Without --check, `replays` and its file are brought up to date."""
    from ..boards.describing import describe_players, take_pictures
    from ..boards.replay import Replayer
    from ..boards.verifying import Verifier

    describes = args.describe or (args.replay and not (args.limit or args.check))
    if describes:
        describe_players(folder, entries)
    if not (args.replay or args.judge or folder.shown_ids):
        return []
    if folder.board.needs_files and not args.data:
        log.warning("%s is not replayed: its suite needs --data.", folder.path)
        return []
    replayer, faults = Replayer(folder, args.data, args.device, args.reference), {}
    with progress_bar() as show:
        verifier = Verifier(folder, entries, replays, replayer, args.check, show)
        if args.replay:
            faults = verifier.drift(args.limit) if args.limit else verifier.whole(args.unmarked)
        if args.judge and folder.judged:
            faults = verifier.judge(args.judge) | faults
        if describes and folder.shown_ids:
            sound = {name: each for name, each in entries.items() if name not in faults}
            marks = {name: each for name, each in replays.items() if name in sound}
            faults = take_pictures(folder, sound, marks, replayer, show) | faults
    return [f"{folder.path / 'entries' / name}: {cause}." for name, cause in faults.items()]
