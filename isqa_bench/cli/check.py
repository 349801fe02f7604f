"""Check that a component follows its game's rules, and that its results are reproducible."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from . import options, specs

_EPILOG = """\
The command plays a few small episodes, and exits with 1 if a check fails. A game's
options choose the partners and the rules, which default to the suite's.

In every game, a check fails in these cases:
  runs              The component raises an exception.
  seeds             A result depends on a global random generator, or a suite
                    differs when it is opened again.
  earlier episodes  A result depends on what was played or read before.
  limit             A suite's order or digest changes with the limit.
  records           An episode differs once it is stored, or cannot be displayed.
  light import      The module that declares the component imports torch or a
                    similar library, which slows every command.

ISQA adds these, and Pictionary adds the first:
  blank input       The component fails on a white or a black image.
  shapes            A result has the wrong type or shape, or lacks something that
                    the plugin says it provides.
  ranges            A value is NaN, out of bounds or off the canvas.
  budget            An agent overspends at some budget.
  no mutation       The component changes its input in place.
  batch             A result depends on the other episodes in its batch.
  prepare           A sender draws differently when view.prepared is None, as it is
                    in training.

ISQA's comparisons allow a network's last digits to differ, and 2% of the pixels in
a drawing."""


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.formatter_class, parser.epilog = argparse.RawDescriptionHelpFormatter, _EPILOG
    add = parser.add_argument
    add("name", metavar="NAME", help="Check this component. `isqa-bench list` shows the names.")
    add(
        "--kind",
        metavar="KIND",
        help="Check only the component of this kind, if several have the name.",
    )
    options.add_data(parser)
    options.add_teams(parser)
    add("--json", action="store_true", help="Print the verdicts as JSON.")
    options.add_set(parser, "Set a parameter, such as feedback.boxes=3.")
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
