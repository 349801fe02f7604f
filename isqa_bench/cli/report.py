"""Write what goes into a paper: tables in LaTeX and CSV, and figures as PDF."""

import argparse
from pathlib import Path

from isqa_bench_registry.errors import InputError

from ..store.files import write_atomically
from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_runs(parser)
    add(
        "--baseline",
        metavar="NAME",
        help="what to take paired differences from: a player, KEY=VALUE, or a run's folder",
    )
    options.add_names(parser, "metric", "default: each that all the runs have")
    add("--budget", type=float, help="of the example games (default: the middle one)")
    add("--games", type=options.positive, default=3, metavar="N", help="examples (default: 3)")
    add("--out", type=options.path, default=Path("report"), metavar="DIR", help="default: report")


def execute(args: argparse.Namespace) -> int:
    from ..api.runs import suite_if_there
    from ..reports.paper.build import report_files
    from ..reports.paper.study import Study
    from ..store.finished import run_folders

    if args.out.is_file():
        raise InputError(f"--out {args.out}: give a folder.")
    study = Study(run_folders(args.runs), args.metric)
    suite = suite_if_there(study.first, args.data)
    image = suite.image if suite else None
    files = report_files(study, args.baseline, args.budget, args.games, image)
    for name, content in files.items():
        write_atomically(args.out / name, content)
    print(files["report.md"].decode())
    print(f"Wrote to {args.out}: {', '.join(files)}")
    return 0
