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
        help="Test every method against this one. Give a label as the report prints it, an "
        "agent, KEY=VALUE, several of those with commas, or a run's folder. If "
        "several methods match, each row is compared with the one that shares its "
        "other columns.",
    )
    options.add_names(
        parser,
        "metric",
        "Report these metrics. The default is each mean that all the runs measured "
        "with the same settings.",
    )
    add(
        "--x",
        metavar="KEY",
        help="Put a swept setting, such as boxes or rules.shift, on the x axis in place of "
        "the budget. A method without that setting is shown at every value, and "
        "tested once. Or give a metric, such as bits, to plot against its mean with "
        "the Pareto front. That is the default if some budgets are in pixels and some "
        "in bits.",
    )
    add(
        "--rename",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=TEXT",
        help="Print this text for an agent, a column, a metric or an answer type. The CSV "
        "files keep the original names.",
    )
    for flag in all_flags().values():
        help = (
            f"If {flag.name} is the x axis, show this value in games.pdf, the cross-play matrix "
            "and the curves by repetition. The default is the middle value."
        )
        options.add_flag(parser, replace(flag, help=help), several=False)
    add(
        "--games",
        type=options.positive,
        default=3,
        metavar="N",
        help="Show N example episodes in games.pdf. The default is 3.",
    )
    add(
        "--out",
        type=options.path,
        default=Path("report"),
        metavar="DIR",
        help="Write to this folder. The default is report.",
    )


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
