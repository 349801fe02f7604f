"""Write each run's entry on the leaderboard that has its data, or start a board."""

import argparse
import shlex
import sys
from contextlib import redirect_stdout

from isqa_bench_registry.errors import InputError

from ..reports.console import progress_bar
from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_runs(parser)
    options.add_latest(parser)
    options.add_device(parser)
    add(
        "--board",
        type=options.path,
        metavar="DIR",
        help="a board's folder, or a new folder in which to start one (default: the board in "
        "leaderboards/ with the runs' data, rules and budgets; if two versions fit, the older)",
    )


def execute(args: argparse.Namespace) -> int:
    from ..boards.admission import ReplayOptions, submit
    from ..store.finished import run_folders
    from ..store.latest import only_latest
    from ..store.run import without_superseded
    from ..studies.current import expand_studies

    with progress_bar() as show, redirect_stdout(sys.stderr):
        runs = run_folders(expand_studies(args.runs, args.data))
        if not (current := without_superseded(runs)):
            raise InputError(
                f"{runs[0]} is superseded by a later run, in which its agent played differently. "
                "Give its `isqa-bench run` command again."
            )
        runs = only_latest(current) if args.latest else current
        board, entries = submit(runs, args.board, ReplayOptions(args.data, args.device, show))
    print(*(f"Wrote {entry}" for entry in entries), sep="\n")
    plugins = (word for plugin in args.plugin for word in ("--plugin", plugin))
    print(f"Rebuild the tables with: isqa-bench leaderboard {shlex.join([str(board), *plugins])}")
    return 0
