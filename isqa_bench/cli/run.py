"""Play and score every combination of the given agents and rules."""

import argparse
import json
from dataclasses import replace

from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "An option that names agents takes a comma list, or `all`. The suite supplies "
        "a default for whatever you do not give. Each combination is stored as one "
        "run, and giving the same command again plays only what is missing."
    )
    add = parser.add_argument
    options.add_data(parser)
    options.add_teams(parser)
    options.add_names(
        parser,
        "metric",
        "Measure these in place of the suite's default judges. The main metrics, such "
        "as accuracy, are always measured, so `--metric cost` loads no judge.",
    )
    add(
        "--zip",
        action="store_true",
        default=None,
        help="Pair the listed agents in order, in place of playing every combination. The "
        "lists must have one length, or hold a single name.",
    )
    options.add_reference(parser)
    add(
        "--limit",
        type=options.positive,
        metavar="N",
        help="Play N episodes in each run, counted after any filtering. A larger limit "
        "includes the episodes of a smaller one.",
    )
    add(
        "--batch-size",
        type=options.positive,
        metavar="N",
        help="Play N episodes at a time. The default is 32.",
    )
    add("--workers", type=options.positive, metavar="N", help="Play in N local processes.")
    add("--scheduler", metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
    add(
        "--config",
        type=options.path,
        metavar="FILE",
        help="Read these options from a Python, YAML or JSON file.",
    )
    options.add_set(
        parser,
        "Set a parameter as OWNER.KEY=VALUE. OWNER is a role such as sender, a "
        "component's name, metric, suite or rules. A role overrides a name. For an "
        "agent or the rules, a comma list makes a run for each value, as in "
        "feedback.boxes=1,3,5.",
    )
    add(
        "--no-baseline",
        action="store_true",
        help="Do not play the extra one-round episodes that a feedback is compared with.",
    )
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
