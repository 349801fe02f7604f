"""Play and score every combination of the given agents and rules."""

import argparse
import json
from dataclasses import replace

from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Names take comma lists, or `all`. The suite supplies whatever is not given."
    add = parser.add_argument
    options.add_data(parser)
    options.add_teams(parser)
    options.add_names(
        parser, "metric", "metrics in place of the default judges; the main ones always count"
    )
    add("--zip", action="store_true", default=None, help="pair the listed agents in order")
    options.add_reference(parser)
    add("--limit", type=options.positive, metavar="N", help="how many episodes to play in each run")
    add("--batch-size", type=options.positive, metavar="N", help="episodes per batch (default: 32)")
    add("--workers", type=options.positive, metavar="N", help="play in N local processes")
    add("--scheduler", metavar="ADDRESS", help="play on the workers of this Dask scheduler")
    add("--config", type=options.path, metavar="FILE", help="an mmengine config of these options")
    options.add_set(parser, "set or sweep a parameter, such as feedback.boxes=1,3,5")
    add("--no-baseline", action="store_true", help="do not play the no-feedback baselines")
    specs.add_common(parser)


def execute(args: argparse.Namespace) -> int:
    spec = replace(specs.read_spec(args), baselines=not (args.json or args.no_baseline))
    results, failures, notices = specs.play(spec)
    rows = [result.row for result in results]
    if args.json:
        output = {"results": rows, "notices": notices, "errors": list(map(str, failures))}
        print(json.dumps(output, indent=1, default=repr))
    elif rows:
        from ..reports.differences import gains_table
        from ..reports.results_table import results_table

        print(results_table(rows))
        if pairs := [(result.row, result.baseline) for result in results if result.baseline]:
            print(f"\n{gains_table(pairs)}")
        print("\nExample episodes:", *(row["picture"] for row in rows), sep="\n  ")
    return specs.finish(failures, args.debug)
