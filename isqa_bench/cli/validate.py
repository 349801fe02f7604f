"""Measure how well metrics predict human judgements of sketches."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from ..games.isqa import tools
from ..reports.console import progress_bar
from ..runner.language_models import session_of
from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    names = options.comma_list(str, "names")
    add("metrics", nargs="+", type=names, metavar="METRIC", help="the judges to check")
    add(
        "--data",
        dest="folder",
        type=options.path,
        required=True,
        metavar="FOLDER",
        help="a study of the task rate, or a dataset in Fan's or Hawkins et al.'s layout",
    )
    add(
        "--split",
        metavar="NAME",
        help="only the dev or the test half of the people who drew",
    )
    add("--limit", type=options.positive, metavar="N", help="only the N most judged sketches")
    add("--images", type=options.path, metavar="PATH", help="a study's --data, if that has moved")
    options.add_set(parser, "set a metric's parameter, such as metric.weights=PATH")
    add("--out", type=options.path, metavar="DIR", help="where replies are cached (default: runs)")
    specs.add_limits(parser)
    options.add_device(parser)
    options.add_plugin(parser)
    add("--json", action="store_true", help="print the results as JSON")


def execute(args: argparse.Namespace) -> int:
    args.metric = [name for names in args.metrics for name in names]
    spec = specs.read_spec(args)
    with session_of(spec), redirect_stdout(sys.stderr), progress_bar() as show:
        results = tools.validate_metrics(spec, args.folder, args.images, show)
    print(json.dumps(results, indent=1) if args.json else tools.format_validation(results))
    return 0
