"""Check that a component keeps the rules, and that its results can be trusted to repeat."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="see `isqa-bench list`")
    add("--kind", metavar="KIND", help="default: each kind that has this name")
    options.add_data(parser)
    add("--receiver", metavar="NAME", help="for a feedback (default: the suite's)")
    add("--budget", type=float, help="of the ordinary games (default: the suite's middle one)")
    add("--json", action="store_true", help="print the verdicts as JSON")
    options.add_set(parser, "set a parameter, such as feedback.boxes=3")
    options.add_device(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..testing.requests import Request, inspect

    request = Request(
        component=args.name,
        settings=options.read_settings(args.set),
        suite=args.suite or "scenes",
        **{key: getattr(args, key) for key in "kind receiver data split budget device".split()},
    )
    with redirect_stdout(sys.stderr):
        reports = {each.title: each.verdicts for each in inspect(request)}
    if args.json:
        print(json.dumps({"checks": reports}, indent=1))
    for title, verdicts in () if args.json else reports.items():
        print(title, *(f"  {name:17} {verdict}" for name, verdict in verdicts.items()), sep="\n")
    said = (verdict for each in reports.values() for verdict in each.values())
    return int(any(verdict.startswith("failed") for verdict in said))
