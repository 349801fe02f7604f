"""Test receivers trained on RGB and on sketches on both inputs (the paper's Tables 3 and 4)."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from ..games.isqa import tools
from ..reports.console import progress_bar
from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_data(parser)
    add("--rgb", metavar="NAME", help="the receiver trained on RGB images (on scenes: mcan-rgb)")
    add("--sketch", metavar="NAME", help="the receiver trained on sketches (on scenes: mcan)")
    add(
        "--boxes", type=options.path, metavar="PATH", help="Visual Genome, in place of COCO's boxes"
    )
    add("--limit", type=options.positive, metavar="N", help="how many questions to read")
    add("--batch-size", type=options.positive, metavar="N", help="default: 32")
    add("--json", action="store_true", help="print the results as JSON")
    options.add_set(parser, "set a parameter of the suite")
    options.add_compute(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    spec, names = specs.read_spec(args), {"rgb": args.rgb, "sketch": args.sketch}
    with progress_bar() as show, redirect_stdout(sys.stderr):
        results = tools.measure_transfer(spec, names, args.boxes, show)
        print(*results["notices"], sep="\n")
    print(json.dumps(results, indent=1) if args.json else tools.format_transfer(results).rstrip())
    return 0
