"""Add metrics to finished runs, without playing them again."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from dataclasses import replace

from isqa_bench_registry.errors import InputError

from . import options, specs


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_names(parser, "metric", "Measure these metrics.")
    options.add_reference(parser)
    options.add_set(parser, "Set a metric's parameter, such as metric.subsample=200.")
    specs.add_limits(parser)
    options.add_device(parser)
    parser.add_argument("--json", action="store_true", help="Print only the results, as JSON.")


def execute(args: argparse.Namespace) -> int:
    from ..api.runs import folders_of
    from ..reports.console import progress_bar
    from ..reports.results_table import results_table
    from ..runner.language_models import session_of
    from ..runner.rescoring import add_scores, dataset_loader, make_scorer, requested_metrics
    from ..runner.scoring import Scorer
    from ..store.finished import FinishedRun

    if not args.metric:
        raise InputError("give the metrics to add with --metric.")
    spec, rows = specs.read_spec(args), []
    scorers: dict[str, Scorer] = {}  # by their data, so that a judge loads once
    folders = folders_of(args.runs, args.data)
    session = session_of(replace(spec, out=folders[0].absolute().parent))
    with session, progress_bar() as show, redirect_stdout(sys.stderr):
        for run in map(FinishedRun, folders):
            if (data := json.dumps(run.data)) not in scorers:
                metrics = requested_metrics(spec, run)
                scorers[data] = make_scorer(
                    metrics, run, dataset_loader(run, args.data), args.device, show
                )
            add_scores(run, scorers[data])
            rows.append(run.row)
    print(json.dumps({"results": rows}, indent=1) if args.json else results_table(rows))
    failures = [error for scorer in scorers.values() for error in scorer.failures]
    return specs.finish(failures, args.debug)
