"""Measure judges against people's judgements of sketches."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from ..reports.console import progress_bar
from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("metrics", nargs="+", type=options.comma_list(str, "names"), metavar="METRIC")
    add(
        "--data",
        dest="folder",
        type=options.path,
        required=True,
        metavar="FOLDER",
        help="people's judgements in Fan et al.'s layout, or a study of the task rate",
    )
    add("--split", metavar="NAME", help="only the dev or the test half of the drawing games")
    add("--limit", type=options.positive, metavar="N", help="only the N most judged sketches")
    add("--images", type=options.path, metavar="PATH", help="a study's --data, if that has moved")
    options.add_set(parser, "set a metric's parameter, such as metric.weights=PATH")
    options.add_device(parser)
    options.add_plugin(parser)
    add("--json", action="store_true", help="print the results as JSON")


def execute(args: argparse.Namespace) -> int:
    from ..games.isqa.tools.validate import validate, validation_text

    args.metric = [name for each in args.metrics for name in each]
    spec = specs.read_spec(args)
    with redirect_stdout(sys.stderr), progress_bar() as show:
        found = validate(spec, args.folder, args.images, show)
    print(json.dumps(found, indent=1) if args.json else validation_text(found))
    return 0
