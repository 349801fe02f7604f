"""Test receivers trained on RGB and on sketches on both inputs (the paper's Tables 3 and 4)."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from ..games.isqa import tools
from ..reports.console import progress_bar
from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A sketch here is the suite's whole reference drawing, and a model that was trained on "
        "sketches sees an RGB image in grey. Each detector's mAP@0.5 is given plain, and "
        "weighted by the number of boxes in each class. Boxes of a class that a detector lacks "
        "are left out. Each receiver's accuracy is given by answer type."
    )
    add = parser.add_argument
    options.add_data(parser)
    add(
        "--rgb",
        metavar="NAME",
        help="Name the receiver that was trained on RGB images. On scenes the default is mcan-rgb.",
    )
    add(
        "--sketch",
        metavar="NAME",
        help="Name the receiver that was trained on sketches. On scenes the default is mcan.",
    )
    add(
        "--boxes",
        type=options.path,
        metavar="PATH",
        help="On vqa-v2, take the true boxes from this folder of Visual Genome, in place "
        "of COCO's. Only the photos that it annotates count.",
    )
    add("--limit", type=options.positive, metavar="N", help="Read N questions.")
    add(
        "--batch-size",
        type=options.positive,
        metavar="N",
        help="Read N questions at a time. The default is 32.",
    )
    add("--json", action="store_true", help="Print only the results, as JSON.")
    options.add_set(parser, "Set a parameter of the suite, as suite.KEY=VALUE.")
    options.add_compute(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    spec, names = specs.read_spec(args), {"rgb": args.rgb, "sketch": args.sketch}
    with progress_bar() as show, redirect_stdout(sys.stderr):
        results = tools.measure_transfer(spec, names, args.boxes, show)
        print(*results["notices"], sep="\n")
    print(json.dumps(results, indent=1) if args.json else tools.format_transfer(results).rstrip())
    return 0
