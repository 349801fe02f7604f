"""Add metrics to finished runs, with no replay."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from isqa_bench_registry.errors import InputError

from . import options, playing


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_names(parser, "metric", "what to measure")
    options.add_reference(parser)
    options.add_set(parser, "set a metric's parameter, such as metric.subsample=200")
    options.add_device(parser)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def execute(args: argparse.Namespace) -> int:
    from ..api.runs import add_scores, data_of, make_scorer
    from ..play.current import with_studies
    from ..reports.table import results_table
    from ..runner.scoring import Scorer
    from ..store.finished import FinishedRun, run_folders

    if not args.metric:
        raise InputError("give the metrics to add with --metric.")
    settings, rows = options.read_settings(args.set), []
    if args.reference:
        settings["metric.reference"] = [str(args.reference)]
    scorers: dict[str, Scorer] = {}  # by their questions, so that a judge loads once
    with redirect_stdout(sys.stderr):
        for run in map(FinishedRun, run_folders(with_studies(args.runs, args.data))):
            questions = json.dumps([run.data, run.ids])
            if questions not in scorers:
                data = data_of(run, args.data)
                scorers[questions] = make_scorer(args.metric, settings, run.game, data, args.device)
            add_scores(run, scorers[questions])
            rows.append(run.row)
    print(json.dumps({"results": rows}, indent=1) if args.json else results_table(rows))
    return playing.finish([each for s in scorers.values() for each in s.failures], args.debug)
