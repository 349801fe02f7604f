"""Say whether runs really differ, by paired differences on the episodes that they share."""

import argparse
import json

from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=options.path, metavar="RUN", help="the baseline run's folder")
    add("runs", type=options.path, nargs="+", metavar="RUN", help="the runs to compare with it")
    add("--json", action="store_true", help="print the differences as JSON")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..reports.comparison import compare, comparison_text
    from ..store.finished import FinishedRun
    from ..studies.current import with_studies

    folders = with_studies([args.baseline, *args.runs])
    comparison = compare([FinishedRun(folder) for folder in folders])
    print(json.dumps(comparison, indent=1) if args.json else comparison_text(comparison))
    return 0
