"""What the commands that play have in common: from their arguments to a spec, and its end."""

import argparse
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import IsqaError

from . import options

if TYPE_CHECKING:
    from ..runner.benchmark import Result
    from ..runner.spec import Spec


def add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=options.path,
        metavar="DIR",
        help="where runs are kept and resumed (default: runs)",
    )
    parser.add_argument(
        "--fresh",
        action="store_true",
        default=None,
        help="play every game again, in new runs, and reuse none",
    )
    options.add_resume(parser, "an interrupted run")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    options.add_compute(parser)
    options.add_plugin(parser)


def read_spec(args: argparse.Namespace) -> "Spec":
    """From whichever of a run's options the command has."""
    from ..runner.options import make_spec, option_names

    given = {key: value for key, value in vars(args).items() if key in option_names()}
    given["settings"] = options.read_settings(args.set)
    with redirect_stdout(sys.stderr):
        return make_spec(given, getattr(args, "config", None), args.command_line)


def play(spec: "Spec") -> tuple[list["Result"], list[IsqaError], list[str]]:
    from ..api import pipeline

    with redirect_stdout(sys.stderr):  # whatever plugins print stays out of the results
        return pipeline.play(spec)


def finish(failures: list[IsqaError], debug: bool) -> int:
    if failures and debug:
        raise failures[0]
    for message in dict.fromkeys(map(str, failures)):
        print(f"error: {message}", file=sys.stderr)
    return 1 if failures else 0
