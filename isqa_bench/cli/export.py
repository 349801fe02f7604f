"""Write a suite's images and budgets to a folder, for a sender that runs elsewhere."""

import argparse
import shlex
from pathlib import Path

from isqa_bench_registry.games import all_flags

from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_data(parser)
    options.add_flag(parser, all_flags()["budget"])
    add("--limit", type=options.positive, metavar="N", help="how many questions' images")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--out", type=options.path, default=Path("export"), metavar="DIR", help="default: export")
    options.add_set(parser, "set a parameter of the suite")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..games.isqa.tools.export import export

    count, out = export(specs.read_spec(args)), args.out
    print(f"Wrote {count} images to {out / 'images'}, and the budgets to {out / 'export.json'}.")
    print(f"Put a PNG or SVG of each image's name in {out / 'sketches'}, or in a budget's folder.")
    words = ["--sender", "files", "--set", f"files.folder={out}"]
    for key in ("suite", "data", "split", "seed", "limit"):
        words += [f"--{key}", str(value)] if (value := getattr(args, key)) else []
    words += ["--budget", ",".join(map(str, args.budget))] if args.budget else []
    words += [word for each in args.set for word in ("--set", each)]
    words += [word for each in args.plugin for word in ("--plugin", each)]
    print(f"Then: isqa-bench run {shlex.join(words)}")
    return 0
