"""Play one game on your own photo."""

import argparse
import json
from dataclasses import replace

from . import options, playing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", type=options.path, metavar="PHOTO")
    parser.add_argument("question", metavar="QUESTION")
    for role in ("sender", "receiver", "feedback"):
        parser.add_argument(f"--{role}", nargs=1, metavar="NAME")
    parser.add_argument("--budget", type=float, nargs=1, help="default: 0.2")
    parser.add_argument("--rounds", type=int, nargs=1, help="default: 2")
    options.add_set(parser, "set a parameter, such as feedback.boxes=3")
    playing.add_common(parser)


def execute(args: argparse.Namespace) -> int:
    spec = playing.read_spec(args)
    settings = {**spec.settings, "suite.question": [args.question]}
    results, failures, _ = playing.play(
        replace(spec, suite="photo", data=args.photo, settings=settings)
    )
    for result in results:
        [episode] = result.examples
        result.row.update(answer=episode.answer, answers=[turn.answer for turn in episode.turns])
        if not args.json:
            for number, turn in enumerate(episode.turns, start=1):
                asked = f", then asks for {len(turn.boxes)} boxes" if turn.boxes else ""
                print(f'Round {number}: {len(turn.pixels)} pixels; says "{turn.answer}"{asked}.')
            print(f"Answer: {episode.answer}\nPicture: {result.row['picture']}")
    if args.json:
        print(json.dumps({"results": [result.row for result in results]}, indent=1, default=repr))
    return playing.finish(failures, args.debug)
