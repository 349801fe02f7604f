"""Test whether runs differ significantly, by paired differences on their shared episodes."""

import argparse
import json

from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=options.path, metavar="RUN", help="Use this run as the baseline.")
    add(
        "runs",
        type=options.path,
        nargs="+",
        metavar="RUN",
        help="Compare these runs, or folders of runs, with the baseline.",
    )
    add("--json", action="store_true", help="Print the differences as JSON.")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..reports.differences import comparison_notices, comparison_table
    from ..results.runs import compare_runs
    from ..store.finished import FinishedRun, run_folders
    from ..studies.current import expand_studies

    first, *others = expand_studies([args.baseline]) + run_folders(expand_studies(args.runs))
    others = [folder for folder in others if folder != first] or others
    comparison = compare_runs([*map(FinishedRun, [first, *others])])
    if args.json:
        content = {**comparison.to_json(), "notices": comparison_notices(comparison)}
        print(json.dumps(content, indent=1))
    else:
        print(comparison_table(comparison))
    return 0
