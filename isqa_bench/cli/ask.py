"""Play one episode of ISQA on your own photo and question."""

import argparse
import json

from isqa_bench_registry.games import declared_game

from ..games.isqa import tools
from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("photo", type=options.path, metavar="PHOTO", help="the image file that the sender sees")
    add("question", metavar="QUESTION", help="the question that the receiver answers")
    for seat in declared_game("isqa").seats:
        if seat.plays:
            add(f"--{seat.kind}", nargs=1, metavar="NAME", help=seat.help)
    add("--budget", type=float, nargs=1, help="as a share of the image's pixels (default: 0.1)")
    add("--rounds", type=int, nargs=1, help="default: 2")
    options.add_set(parser, "set a parameter, such as feedback.boxes=3")
    specs.add_common(parser)


def execute(args: argparse.Namespace) -> int:
    spec = tools.photo_spec(specs.read_spec(args), args.photo, args.question)
    results, failures, _ = specs.play(spec)
    if args.json:
        rows = [tools.add_answers(result) for result in results]
        print(json.dumps({"results": rows}, indent=1, default=repr))
    else:
        for result in results:
            print(tools.describe_rounds(result))
    return specs.finish(failures, args.debug)
