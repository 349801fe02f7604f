"""The steps that the commands which play episodes share: read a spec, play it, and exit."""

import argparse
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import IsqaError

from . import options

if TYPE_CHECKING:
    from ..runner.benchmark import Result
    from ..runner.options import Spec


def add_common(parser: argparse.ArgumentParser) -> None:
    """Add the options for where and how runs are played and stored."""
    parser.add_argument(
        "--out",
        type=options.path,
        metavar="DIR",
        help="Store and resume runs in this folder. The default is runs.",
    )
    parser.add_argument(
        "--fresh",
        action="store_true",
        default=None,
        help="Play every episode again into new runs, which supersede the stored ones.",
    )
    options.add_resume(parser, "an interrupted run")
    add_limits(parser)
    parser.add_argument("--json", action="store_true", help="Print only the results, as JSON.")
    options.add_compute(parser)
    options.add_plugin(parser)


def add_limits(parser: argparse.ArgumentParser) -> None:
    """Add the limits on what one command may ask of language models."""
    add = parser.add_argument
    add(
        "--max-requests",
        type=int,
        metavar="N",
        help="Stop after N requests to language models. Cached replies and retries do not count.",
    )
    add(
        "--max-usd",
        type=float,
        metavar="USD",
        help="Stop before the replies of language models cost more than this many US "
        "dollars. It needs their prices, and a server that counts tokens.",
    )


def read_spec(args: argparse.Namespace) -> "Spec":
    """Build a spec from whichever of a run's options the command has."""
    from ..runner.options import make_spec, option_names

    names = option_names()
    values = {key: value for key, value in vars(args).items() if key in names}
    values["settings"] = options.read_settings(args.set)
    with redirect_stdout(sys.stderr):
        return make_spec(values, getattr(args, "config", None), args.command_line)


def play(spec: "Spec") -> tuple[list["Result"], list[IsqaError], list[str]]:
    """Play a spec, and return the results, the failures and the notices."""
    from ..api import pipeline

    with redirect_stdout(sys.stderr):  # whatever plugins print stays out of the results
        return pipeline.play(spec)


def finish(failures: list[IsqaError], debug: bool) -> int:
    """Print each distinct failure, and return the exit status."""
    if failures and debug:
        raise failures[0]
    for message in dict.fromkeys(map(str, failures)):
        print(f"error: {message}", file=sys.stderr)
    return 1 if failures else 0
