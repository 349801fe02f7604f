"""Check that a component follows its game's rules, and that its results are reproducible."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.epilog = "A game's options choose the partners and rules. The defaults are the suite's."
    add = parser.add_argument
    add("name", metavar="NAME", help="the component to check; see `isqa-bench list`")
    add("--kind", metavar="KIND", help="its kind (default: every kind that has this name)")
    options.add_data(parser)
    options.add_teams(parser)
    add("--json", action="store_true", help="print the verdicts as JSON")
    options.add_set(parser, "set a parameter, such as feedback.boxes=3")
    options.add_device(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    """Print each check's verdict, and return 1 if any check failed."""
    from ..testing.engine import check_all_kinds

    with redirect_stdout(sys.stderr):
        reports = check_all_kinds(args.name, args.kind, args.suite, specs.read_spec(args))
    if args.json:
        print(json.dumps({"checks": reports}, indent=1, default=str))
    else:
        for title, verdicts in reports.items():
            print(title)
            for name, verdict in verdicts.items():
                print(f"  {name:17} {verdict}")
    failed = any(verdict.failed for verdicts in reports.values() for verdict in verdicts.values())
    return int(failed)
