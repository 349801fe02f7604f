"""Play and score every combination of the given players, budgets and rounds."""

import argparse
import json

from ..runner.spec import Spec
from . import options, playing

_NAMES = {
    "sender": "who draws",
    "receiver": "who answers",
    "feedback": "how the receiver asks for more; `none` is one round",
    "metric": "what to measure beside accuracy and cost",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Names take comma lists, or `all`. The suite supplies whatever is not given."
    add = parser.add_argument
    add("--suite", default="scenes", metavar="NAME", help="the data (default: scenes)")
    add("--data", type=options.path, metavar="PATH", help="where the suite's files are")
    add("--split", metavar="NAME", help="such as dev or test, or val2014")
    names = options.comma_list(str, "names")
    for role, help in _NAMES.items():
        add(f"--{role}", type=names, action="extend", default=[], metavar="A,B", help=help)
    add(
        "--budget",
        type=options.comma_list(float, "numbers in (0, 1]"),
        action="extend",
        default=[],
        metavar="0.01,0.05",
        help="the total over all rounds, as a share of the image's pixels",
    )
    add(
        "--rounds",
        type=options.comma_list(int, "whole numbers"),
        action="extend",
        default=[],
        metavar="2,3",
        help="default: 2",
    )
    add("--limit", type=options.positive, metavar="N", help="how many questions to play")
    add("--batch-size", type=options.positive, default=32, metavar="N", help="default: 32")
    options.add_set(parser, "set or sweep a parameter, such as feedback.boxes=1,3,5")
    playing.add_common(parser)


def execute(args: argparse.Namespace) -> int:
    spec = Spec(
        suite=args.suite,
        data=args.data,
        split=args.split,
        metrics=args.metric,
        settings=options.read_settings(args.set),
        limit=args.limit,
        batch_size=args.batch_size,
        **playing.common(args),
    )
    results, failures, notices = playing.play(spec)
    rows = [result.row for result in results]
    if args.json:
        output = {"results": rows, "notices": notices, "errors": [str(each) for each in failures]}
        print(json.dumps(output, indent=1, default=repr))
    elif rows:
        from ..reports.table import results_table

        print(results_table(rows))
        print("\nPictures of the first games:", *(row["picture"] for row in rows), sep="\n  ")
    return playing.finish(failures, args.debug)
