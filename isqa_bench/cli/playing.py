"""What `run` and `ask` have in common: play a spec, and draw each run's picture."""

import argparse
import logging
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench_registry.errors import IsqaError

from ..games.isqa.samples import Source
from ..runner.plan import affordable, make_plan
from ..runner.spec import Spec
from ..store.files import write_atomically
from . import options
from .console import progress_bar

if TYPE_CHECKING:
    from ..runner.benchmark import Result

log = logging.getLogger(__name__)


def add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=options.path,
        default=Path("runs"),
        metavar="DIR",
        help="where runs are kept and resumed (default: runs)",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    options.add_compute(parser)
    options.add_plugin(parser)


def common(args: argparse.Namespace) -> dict[str, Any]:
    """The fields of a Spec that both commands read the same way."""
    return {
        "senders": args.sender,
        "receivers": args.receiver,
        "feedbacks": args.feedback,
        "budgets": args.budget,
        "rounds": args.rounds,
        "out": args.out,
        "seed": args.seed,
        "device": args.device,
        "command": args.command_line,
    }


def play(spec: Spec) -> tuple[list["Result"], list[IsqaError], list[str]]:
    """The results, the failures, and the notices about the data and skipped combinations."""
    with redirect_stdout(sys.stderr):  # whatever plugins print stays out of the results
        plan = make_plan(spec)

        from ..runner.data import Data, open_suite

        suite = open_suite(plan.suite, Source(data=spec.data, split=spec.split, seed=spec.seed))
        data = Data(suite, plan.limit, str(spec.data or spec.suite))
        plan = affordable(plan, data.pixels)
        notices = [*data.notes, *(f"Skipped: {reason}" for reason in plan.skipped)]
        for notice in notices:
            log.info("%s", notice)

        # Only now, with the command and the data found good, is torch imported.
        from ..reports.picture import games_png
        from ..runner.benchmark import run_benchmark

        with progress_bar() as show:
            results, failures = run_benchmark(spec, plan, data, show)
    for result in results:
        title = "sender {sender}, receiver {receiver}, feedback {feedback}, budget {budget}"
        picture = Path(result.row["run"], "games.png")
        write_atomically(picture, games_png(title.format_map(result.row), result.examples))
        result.row["picture"] = str(picture)
    return results, failures, notices


def finish(failures: list[IsqaError], debug: bool) -> int:
    if failures and debug:
        raise failures[0]
    for message in dict.fromkeys(map(str, failures)):
        print(f"error: {message}", file=sys.stderr)
    return 1 if failures else 0
