"""Download everything that `run` needs with the same options, so that it works offline."""

import argparse
import json
import logging
from dataclasses import asdict

from isqa_bench_registry.data import local_data, on_hub
from isqa_bench_registry.errors import Unavailable
from isqa_bench_registry.hub import megabytes

from . import run, specs

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    run.configure(parser)
    parser.epilog = (
        "The models go into Hugging Face's cache. If CLIP cannot be downloaded, the fallback "
        "judge DINOv2 is fetched. If any other model cannot, the command exits with 1. With "
        "--json, it prints the total `bytes`, the `cache` folder, and `models`, each with its "
        "`name`, `commit`, `needed_by`, `state`, `bytes`, `reason` and `replaced_by`."
    )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="Print the sizes, and download nothing except presets at hf://.",
    )


def execute(args: argparse.Namespace) -> int:
    from huggingface_hub.constants import HF_HUB_CACHE

    from ..runner.downloads import fetch_models
    from ..runner.plan import plan_without_data

    spec = specs.read_spec(args)
    plan = plan_without_data(spec)
    models = fetch_models(plan, download=not args.dry_run)
    if spec.data and on_hub(spec.data) and not args.dry_run:
        splits = plan.suite.component.known_defaults.get("scored_splits", ())
        log.info("The data is in %s.", local_data(spec.data, spec.split, splits))
    total = sum(model.bytes or 0 for model in models)
    if args.json:
        listing = {"models": [*map(asdict, models)], "bytes": total, "cache": HF_HUB_CACHE}
        print(json.dumps(listing, indent=1))
    elif models:
        for model in models:
            size = "" if model.bytes is None else f"{megabytes(model.bytes)}, "
            instead = f", so the run reports {model.replaced_by}" if model.replaced_by else ""
            print(f"{model.name}, for the {model.needed_by}: {size}{model.state}{instead}")
        print(f"In total {megabytes(total)}, cached in {HF_HUB_CACHE}")
    else:
        print("This run needs no model from the hub.")
    missing = [model for model in models if model.reason and not model.replaced_by]
    return specs.finish([Unavailable(model.reason) for model in missing], args.debug)
