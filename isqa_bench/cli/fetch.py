"""Download all that `run` needs with the same options, so that it works offline."""

import argparse
import json
import logging
from dataclasses import asdict

from isqa_bench_registry.errors import Unavailable
from isqa_bench_registry.hub import megabytes
from isqa_bench_registry.hub_data import local_data, on_hub

from . import run, specs

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    run.configure(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="give the sizes, and download nothing"
    )


def execute(args: argparse.Namespace) -> int:
    from huggingface_hub.constants import HF_HUB_CACHE

    from ..runner.downloads import fetch_models
    from ..runner.plan import plan_without_data

    spec = specs.read_spec(args)
    plan = plan_without_data(spec)
    models = fetch_models(plan, download=not args.dry_run)
    if spec.data and on_hub(spec.data) and not args.dry_run:
        usual = plan.suite.component.defaults.get("scored_splits", ())
        log.info("The data is in %s.", local_data(spec.data, spec.split, usual))
    total = sum(each.bytes or 0 for each in models)
    if args.json:
        listing = {"models": [*map(asdict, models)], "bytes": total, "cache": HF_HUB_CACHE}
        print(json.dumps(listing, indent=1))
    elif models:
        for each in models:
            size = "" if each.bytes is None else f"{megabytes(each.bytes)}, "
            instead = f", so the run reports {each.replaced_by}" if each.replaced_by else ""
            print(f"{each.name}, for the {each.needed_by}: {size}{each.state}{instead}")
        print(f"In all {megabytes(total)}, kept in {HF_HUB_CACHE}")
    else:
        print("This run needs no model from the hub.")
    lacking = [each for each in models if each.reason and not each.replaced_by]
    return specs.finish([Unavailable(each.reason) for each in lacking], args.debug)
