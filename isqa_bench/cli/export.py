"""Write a suite's images and budgets to a folder, for a sender that runs elsewhere."""

import argparse
import shlex
from pathlib import Path

from isqa_bench_registry.games import all_flags

from ..games.isqa import tools
from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_data(parser)
    options.add_flag(parser, all_flags()["budget"])
    add(
        "--limit",
        type=options.positive,
        metavar="N",
        help="Export the images of the first N questions.",
    )
    add("--seed", type=int, metavar="N", help="Seed the data. The default is 0.")
    add(
        "--out",
        type=options.path,
        default=Path("export"),
        metavar="DIR",
        help="Write to this folder. The default is export.",
    )
    options.add_set(parser, "Set a parameter of the suite, as suite.KEY=VALUE.")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    count, out = tools.export_images(specs.read_spec(args)), args.out
    print(f"Wrote {count} images to {out / 'images'}, and the budgets to {out / 'export.json'}.")
    print(f"Put a PNG or SVG of each image's name in {out / 'sketches'}, or in a budget's folder.")
    print(f"Then: {_run_command(args)}")
    return 0


def _run_command(args: argparse.Namespace) -> str:
    """Return the command that plays the sketches of this export."""
    words = ["isqa-bench", "run", "--sender", "files", "--set", f"files.folder={args.out}"]
    for option in ("suite", "data", "split", "seed", "limit"):
        if value := getattr(args, option):
            words += [f"--{option}", str(value)]
    if args.budget:
        words += ["--budget", ",".join(map(str, args.budget))]
    for option in ("set", "plugin"):
        for value in getattr(args, option):
            words += [f"--{option}", value]
    return shlex.join(words)
