"""Write what goes into a paper: tables in LaTeX and CSV, and figures as PDF."""

import argparse
from pathlib import Path

from isqa_bench_registry.errors import InputError

from ..games import ISQA
from ..store.owning import Outputs
from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_runs(parser)
    add(
        "--baseline",
        metavar="NAME",
        help="to take paired differences from: a label, a player, KEY=VALUE, or a run's folder",
    )
    options.add_names(parser, "metric", "default: each that all the runs have")
    add("--budget", type=float, help="of the example games (default: the middle one)")
    add("--games", type=options.positive, default=3, metavar="N", help="examples (default: 3)")
    add("--out", type=options.path, default=Path("report"), metavar="DIR", help="default: report")


def execute(args: argparse.Namespace) -> int:
    from ..api.runs import suite_if_there
    from ..play.current import with_studies
    from ..reports.paper.build import by_run_files, report_files
    from ..reports.paper.study import Study
    from ..reports.selection import from_study
    from ..store.finished import FinishedRun, run_folders

    if args.out.is_file():
        raise InputError(f"--out {args.out}: give a folder.")
    outputs = Outputs(args.out, "report", "Give another --out, or move that folder's files away.")
    outputs.check(["report.md", "results.csv", "games.pdf"])
    folders = run_folders(with_studies(args.runs, args.data))
    first = FinishedRun(folders[0])
    if first.game != ISQA and from_study(first):
        if args.baseline or args.budget:
            raise InputError(f"a study of {first.game} takes no --baseline and no --budget.")
        files = by_run_files([*map(FinishedRun, folders)], args.metric)
    else:
        study = Study(folders, args.metric)
        suite = suite_if_there(first, args.data)
        image = suite.image if suite else None
        files = report_files(study, args.baseline, args.budget, args.games, image)
    outputs.write(files, only=True)
    print(files["report.md"].decode())
    print(f"Wrote to {args.out}: {', '.join(files)}")
    return 0
