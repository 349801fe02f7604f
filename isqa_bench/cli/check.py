"""Check that a component keeps the rules, and that its results can be trusted to repeat."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Seats and flags choose its partners and its games. The suite has defaults."
    add = parser.add_argument
    add("name", metavar="NAME", help="see `isqa-bench list`")
    add("--kind", metavar="KIND", help="default: each kind that has this name")
    options.add_data(parser)
    options.add_teams(parser)
    add("--json", action="store_true", help="print the verdicts as JSON")
    options.add_set(parser, "set a parameter, such as feedback.boxes=3")
    options.add_device(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..testing.inspection import inspect

    with redirect_stdout(sys.stderr):
        reports = inspect(args.name, args.kind, args.suite, specs.read_spec(args))
    if args.json:
        print(json.dumps({"checks": reports}, indent=1, default=str))
    for title, verdicts in () if args.json else reports.items():
        print(title, *(f"  {name:17} {verdict}" for name, verdict in verdicts.items()), sep="\n")
    return int(any(each.failed for verdicts in reports.values() for each in verdicts.values()))
