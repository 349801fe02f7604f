"""Write what goes into a paper: tables in LaTeX and CSV, and figures as PDF."""

import argparse
from dataclasses import replace
from pathlib import Path

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import all_flags

from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_runs(parser)
    options.add_latest(parser)
    add(
        "--baseline",
        metavar="NAME",
        help="the method to compare with: a label, an agent, KEY=VALUE, or a run's folder",
    )
    options.add_names(parser, "metric", "default: all that every run has")
    add(
        "--x",
        metavar="KEY",
        help="the x axis: a swept setting, or a metric such as bits, with the Pareto front",
    )
    add(
        "--rename",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=TEXT",
        help="what to print for an agent, a column, a metric or a type",
    )
    for flag in all_flags().values():
        help = f"which {flag.name} games.pdf shows, if it is the x axis (default: the middle one)"
        options.add_flag(parser, replace(flag, help=help), several=False)
    add(
        "--games",
        type=options.positive,
        default=3,
        metavar="N",
        help="example episodes (default: 3)",
    )
    add("--out", type=options.path, default=Path("report"), metavar="DIR", help="default: report")


def execute(args: argparse.Namespace) -> int:
    from ..api.reporting import report

    keys = ("baseline", "metric", "x", "latest", "games", "data", "out", *all_flags())
    for pair in args.rename:
        if not all(pair.partition("=")):
            raise InputError(f"--rename {pair}: give NAME=TEXT, as in prageo=Ours.")
    rename = dict(pair.split("=", 1) for pair in args.rename)
    files = report(args.runs, rename=rename, **{key: getattr(args, key) for key in keys})
    print((args.out / "report.md").read_text(encoding="utf-8"))
    print(f"Wrote to {args.out}: {', '.join(file.name for file in files)}")
    return 0
