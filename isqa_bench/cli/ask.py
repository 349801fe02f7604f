"""Play one game on your own photo."""

import argparse
import json
from dataclasses import replace
from typing import cast

from isqa_bench_registry.games import DEFAULT_GAME, declared_game

from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", type=options.path, metavar="PHOTO")
    parser.add_argument("question", metavar="QUESTION")
    game = declared_game(DEFAULT_GAME)
    for seat in (each for each in game.seats if each.plays):
        parser.add_argument(f"--{seat.kind}", nargs=1, metavar="NAME", help=seat.help)
    parser.add_argument("--budget", type=float, nargs=1, help="default: 0.2")
    parser.add_argument("--rounds", type=int, nargs=1, help="default: 2")
    options.add_set(parser, "set a parameter, such as feedback.boxes=3")
    specs.add_common(parser)


def execute(args: argparse.Namespace) -> int:
    from ..games.isqa.episode import Episode

    spec = specs.read_spec(args)
    settings = {**spec.settings, "suite.question": [args.question]}
    results, failures, _ = specs.play(
        replace(spec, suite="photo", data=args.photo, settings=settings)
    )
    for result in results:
        [episode] = cast(list[Episode], result.examples())
        result.row.update(answer=episode.answer, answers=[turn.answer for turn in episode.turns])
        if not args.json:
            for number, turn in enumerate(episode.turns, start=1):
                asked = f", then asks for {len(turn.boxes)} boxes" if turn.boxes else ""
                print(f'Round {number}: {len(turn.pixels)} pixels; says "{turn.answer}"{asked}.')
            print(f"Answer: {episode.answer}\nPicture: {result.row['picture']}")
    if args.json:
        print(json.dumps({"results": [result.row for result in results]}, indent=1, default=repr))
    return specs.finish(failures, args.debug)
