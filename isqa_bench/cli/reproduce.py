"""Make the ISQA paper's figures and tables with the shipped models, or with yours."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_data(parser)
    add(
        "--limit",
        type=options.positive,
        metavar="N",
        help="Play N questions in each run. The default is 1,000, or 200 on photos.",
    )
    add(
        "--out",
        type=options.path,
        default=Path("paper"),
        metavar="DIR",
        help="Write the figures, the tables and their runs here. The default is paper.",
    )
    add(
        "--full-size",
        action="store_true",
        help="Only print the commands that train and run the system at the paper's size.",
    )
    models = parser.add_argument_group("in place of the suite's shipped models")
    options.add_names(
        models, "sender", "Name the pragmatic, the prageo and the geometric sender, in that order."
    )
    options.add_names(models, "receiver", "Name the receiver.")
    models.add_argument("--rgb", metavar="NAME", help="Name the RGB receiver of Tables 3 and 4.")
    budgets = options.comma_list(float, "numbers")
    models.add_argument(
        "--budget",
        type=budgets,
        metavar="N,M",
        help="Play these budgets, which are the x axis of Fig. 3.",
    )
    add(
        "--boxes",
        type=options.path,
        metavar="PATH",
        help="Take the true boxes of Table 3 from this folder of Visual Genome.",
    )
    add("--workers", type=options.positive, metavar="N", help="Play in N local processes.")
    options.add_set(parser, "Set a parameter of the suite, as suite.KEY=VALUE.")
    options.add_compute(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    if args.full_size:
        from ..reproduction.full_size import full_size_script

        print(full_size_script(args.out, args.data, args.limit))
        return 0

    from ..reproduction.build import SUMMARY, reproduce

    with redirect_stdout(sys.stderr):
        names = reproduce(specs.read_spec(args), args.rgb, args.boxes)
    print((args.out / SUMMARY).read_text(encoding="utf-8"))
    print(f"Wrote to {args.out}: {', '.join(names)}")
    return 0
