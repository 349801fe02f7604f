"""Score a study's answers so far: write its runs, its tables and its CSV files."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from . import options, specs

_SELECTIONS = {
    "--exclude": "from now on, leave out these participants, by anonymous or platform id",
    "--include": "undo an --exclude",
    "--forget": "delete these participants' data, which cannot be undone",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", type=options.path, metavar="STUDY", help="a study's folder, or a folder of them")
    options.add_names(parser, "metric", "the metrics to measure, in place of the default ones")
    ids = options.comma_list(str, "ids")
    for flag, help in _SELECTIONS.items():
        add(flag, type=ids, action="extend", default=[], metavar="ID", help=help)
    add(
        "--finished-only",
        action=argparse.BooleanOptionalAction,
        help="from now on, count only the participants who have finished",
    )
    options.add_reference(parser)
    add("--data", type=options.path, metavar="PATH", help="the suite's files, if they have moved")
    options.add_set(parser, "set a metric's parameter, such as metric.weights=PATH")
    options.add_device(parser)
    options.add_plugin(parser)
    add("--json", action="store_true", help="print the results as JSON")


def execute(args: argparse.Namespace) -> int:
    from ..studies.participants import Selection, apply_selection
    from ..studies.results import results_text, write_results
    from ..studies.study import study_folders

    spec, studies, failures = specs.read_spec(args), [], []
    with redirect_stdout(sys.stderr):
        folders = study_folders(args.study)
        selection = Selection(args.exclude, args.include, args.forget, args.finished_only)
        apply_selection(folders, selection)
        for folder in folders:
            results, errors = write_results(folder, spec, with_judges=True)
            studies.append(results)
            failures += errors
    if args.json:
        print(json.dumps({"studies": studies}, indent=1))
    else:
        print(*map(results_text, studies), sep="\n\n")
    return specs.finish(failures, args.debug)
