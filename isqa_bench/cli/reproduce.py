"""Make the ISQA paper's figures and tables with the shipped models, or with yours."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_data(parser)
    add("--limit", type=options.positive, metavar="N", help="how many questions each run plays")
    add(
        "--out",
        type=options.path,
        default=Path("paper"),
        metavar="DIR",
        help="where the figures, the tables and their runs go (default: paper)",
    )
    add(
        "--full-size",
        action="store_true",
        help="only print the commands that train and run the system at the paper's size",
    )
    models = parser.add_argument_group("in place of the suite's shipped models")
    options.add_names(models, "sender", "the pragmatic, the prageo and the geometric sender")
    options.add_names(models, "receiver", "the receiver")
    models.add_argument("--rgb", metavar="NAME", help="the RGB receiver of Tables 3 and 4")
    budgets = options.comma_list(float, "numbers")
    models.add_argument("--budget", type=budgets, metavar="N,M", help="the x axis of Fig. 3")
    add("--boxes", type=options.path, metavar="PATH", help="Visual Genome, for Table 3")
    add("--workers", type=options.positive, metavar="N", help="play in N local processes")
    options.add_set(parser, "set a parameter of the suite")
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
