"""Say whether runs really differ, by paired differences on the episodes that they share."""

import argparse
import json

from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=options.path, metavar="RUN", help="the baseline run's folder")
    add(
        "runs",
        type=options.path,
        nargs="+",
        metavar="RUN",
        help="the runs, or folders of runs, to compare with it",
    )
    add("--json", action="store_true", help="print the differences as JSON")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..reports.comparison import compare, comparison_text
    from ..store.finished import FinishedRun, run_folders
    from ..studies.current import with_studies

    first, *others = with_studies([args.baseline]) + run_folders(with_studies(args.runs))
    others = [each for each in others if each != first] or others
    comparison = compare([*map(FinishedRun, [first, *others])])
    print(json.dumps(comparison, indent=1) if args.json else comparison_text(comparison))
    return 0
