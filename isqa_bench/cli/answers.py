"""Write a run's answers in the official VQA results format."""

import argparse
import sys

from ..games.isqa import tools
from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=options.path, metavar="RUN", help="Read this run of the suite vqa-v2.")
    add(
        "--out",
        type=options.path,
        metavar="FILE",
        help="Write this file. The default is answers.json in the run's folder.",
    )


def execute(args: argparse.Namespace) -> int:
    file = args.out or args.run / "answers.json"
    count, warnings = tools.write_vqa_answers(args.run, file)
    print(f"Wrote {count:,} answers to {file}.")
    for warning in warnings:
        print(warning, file=sys.stderr)
    return 0
