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

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "boards",
        type=options.path,
        nargs="*",
        default=[Path("leaderboards")],
        metavar="DIR",
        help="a board, or a folder of boards, which also gets a README.md and an index.html that "
        "list them, unless it has your own files of those names (default: leaderboards)",
    )
    add(
        "--check",
        action="store_true",
        help="write nothing, and exit with 1 if a generated file is stale; with --replay, also if "
        "an entry marked as replayed cannot be played or gives other scores",
    )
    add(
        "--replay",
        action="store_true",
        help="play every episode of each entry whose agents are installed, mark the entries that "
        "agree, and exit with 1 if any does not; marks are saved after each sender or drawer, and "
        "a whole replay includes --describe",
    )
    add(
        "--limit",
        type=options.positive,
        metavar="N",
        help="with --replay, play only N episodes of each entry, to detect changes in the code; "
        "this marks nothing, since a submitter can predict which episodes are played",
    )
    add(
        "--unmarked",
        action="store_true",
        help="with --replay, play only the entries that are still self-reported or have gained a "
        "judge; use it for new entries, or to resume after an interruption",
    )
    add(
        "--judge",
        metavar="NAME",
        help="on an ISQA board, measure this judge (recognition, or a metric NAME-distance) for "
        "the entries that lack it; the column stays empty if the judge's weights are unavailable",
    )
    add(
        "--describe",
        action="store_true",
        help="record the installed agents' descriptions, play the three example episodes for their "
        "sketches, and take the dates of older entries from Git; use it after setting "
        "show_pictures in board.json",
    )
    add(
        "--pair",
        nargs=2,
        metavar="NAMES",
        help="print a paired test of two rows, and write nothing; give each row by its label on "
        "the page, or by enough of its agents' names and settings, as in mine,gain=4",
    )
    add(
        "--data",
        type=options.path,
        metavar="PATH",
        help="the files of a suite that needs them; without them, such a board is not replayed",
    )
    options.add_reference(parser)
    options.add_device(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..boards.folder import board_paths
    from ..boards.index import stale_index
    from ..boards.kinds import open_board

    _check_options(args)
    folders: list[BoardFolder] = []
    for path in dict.fromkeys(args.boards):
        if not (paths := board_paths(path)):
            raise InputError(f"{path} holds no board. `isqa-bench submit RUN` starts one.")
        folders += map(open_board, paths)
    counts = [len(folder.entries) for folder in folders]  # a bad entry stops all before any write
    if args.pair:
        print(_test_pair(folders, args))
        return 0
    faults = []
    for folder, count in zip(folders, counts, strict=True):
        faults += _update_board(folder, count, args)
    stale = {file: text for path in args.boards for file, text in stale_index(path).items()}
    faults += _refresh(stale, args.check)
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    return 1 if faults else 0


def _check_options(args: argparse.Namespace) -> None:
    from ..interfaces.metric import is_judge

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


def _test_pair(folders: list["BoardFolder"], args: argparse.Namespace) -> str:
    from ..boards.kinds import page_of
    from ..boards.lookup import find_row
    from ..boards.verdicts import pair_sentence

    if len(folders) > 1 or args.replay or args.judge or args.describe:
        raise InputError("--pair takes the folder of one board, and changes nothing in it.")
    page = page_of(folders[0])
    return pair_sentence(page, *(find_row(page, names) for names in args.pair))


def _update_board(folder: "BoardFolder", entry_count: int, args: argparse.Namespace) -> list[str]:
    """Replay a board if that is asked for, rebuild or check its files, and return the faults."""
    from ..boards.build import stale_files
    from ..boards.kinds import page_of
    from ..reports.numbers import counted

    faults = []
    if args.replay or args.judge or args.describe:
        with redirect_stdout(sys.stderr):  # whatever plugins print stays out of the results
            causes = _replay(folder, args)
        faults = [f"{folder.path / 'entries' / name}: {cause}." for name, cause in causes.items()]
    stale = stale_files(page_of(folder))
    faults += _refresh(stale, args.check)
    state = "current" if not stale else "stale" if args.check else "rebuilt"
    entries = counted(entry_count, "entry", "entries")
    print(f"{folder.path}: {entries}, {len(folder.replayed())} replayed; {state}.")
    return faults


def _refresh(stale: dict[Path, bytes | None], only_check: bool) -> list[str]:
    from ..boards.build import refresh

    if only_check:
        return [f"{path} is stale: run `isqa-bench leaderboard`." for path in stale]
    refresh(stale)
    return []


def _replay(folder: "BoardFolder", args: argparse.Namespace) -> dict[str, str]:
    """Do what --replay, --judge and --describe ask for, and return why entries failed."""
    from ..boards.describing import describe_agents

    describes = args.describe or (args.replay and not (args.limit or args.check))
    if describes:
        describe_agents(folder)
    if not (args.replay or args.judge or folder.example_ids):
        return {}
    if folder.board.needs_files and not args.data:
        log.warning("%s is not replayed: its suite needs --data.", folder.path)
        return {}
    return _verify(folder, args, takes_pictures=describes and bool(folder.example_ids))


def _verify(
    folder: "BoardFolder", args: argparse.Namespace, takes_pictures: bool
) -> dict[str, str]:
    from ..boards.replay import Replayer
    from ..boards.verifying import Verifier

    replayer, faults = Replayer(folder, args.data, args.device, args.reference), {}
    with progress_bar() as show:
        verifier = Verifier(folder, replayer, args.check, show)
        if args.replay and args.limit:
            faults = verifier.replay_slice(args.limit)
        elif args.replay:
            faults = verifier.replay_all(args.unmarked)
        if args.judge and folder.adapter.judged:
            faults = verifier.measure_judge(args.judge) | faults
        if takes_pictures:
            sound = [name for name in folder.entries if name not in faults]
            faults = verifier.take_pictures(sound) | faults
    return faults
