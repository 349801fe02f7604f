"""Play and score every combination of the given players, budgets and rounds."""

import argparse
import json

from . import options, playing

_NAMES = {
    "sender": "who draws",
    "receiver": "who answers",
    "feedback": "how the receiver asks for more; `none` is one round",
    "drawer": "in Pictionary, who draws the word",
    "guesser": "in Pictionary, who guesses it",
    "decider": "in Pictionary, what says when each of them acts",
}


def add_players(parser: argparse.ArgumentParser) -> None:
    for role, help in _NAMES.items():
        options.add_names(parser, role, help)
    options.add_budget(parser)
    parser.add_argument(
        "--rounds",
        type=options.comma_list(int, "whole numbers"),
        action="extend",
        metavar="2,3",
        help="default: 2",
    )


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Names take comma lists, or `all`. The suite supplies whatever is not given."
    add = parser.add_argument
    options.add_data(parser)
    add_players(parser)
    options.add_names(parser, "metric", "what to measure beside accuracy and cost")
    options.add_reference(parser)
    add("--limit", type=options.positive, metavar="N", help="how many questions to play")
    add("--batch-size", type=options.positive, metavar="N", help="default: 32")
    add("--workers", type=options.positive, metavar="N", help="play in N local processes")
    add("--scheduler", metavar="ADDRESS", help="play on the workers of this Dask scheduler")
    add("--config", type=options.path, metavar="FILE", help="an mmengine config of these options")
    options.add_set(parser, "set or sweep a parameter, such as feedback.boxes=1,3,5")
    playing.add_common(parser)


def execute(args: argparse.Namespace) -> int:
    results, failures, notices = playing.play(playing.read_spec(args))
    rows = [result.row for result in results]
    if args.json:
        output = {"results": rows, "notices": notices, "errors": [str(each) for each in failures]}
        print(json.dumps(output, indent=1, default=repr))
    elif rows:
        from ..reports.table import results_table

        print(results_table(rows))
        print("\nPictures of the first games:", *(row["picture"] for row in rows), sep="\n  ")
    return playing.finish(failures, args.debug)
