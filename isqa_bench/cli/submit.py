"""Write each run's entry on the leaderboard that has its data, or start a board."""

import argparse
import shlex

from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", type=options.path, nargs="+", metavar="RUN", help="a run, or a folder of runs")
    add(
        "--board",
        type=options.path,
        metavar="DIR",
        help="a board's folder, or a new one (default: the one in leaderboards/ with this data)",
    )


def execute(args: argparse.Namespace) -> int:
    from ..boards.submission import submit
    from ..store.finished import run_folders

    board, entries = submit(run_folders(args.runs), args.board)
    print(*(f"Wrote {entry}" for entry in entries), sep="\n")
    print(f"Rebuild the tables with: isqa-bench leaderboard {shlex.quote(str(board))}")
    return 0
