"""Train a model from a recipe, or resume its training."""

import argparse
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import agent_kinds

from . import options

if TYPE_CHECKING:
    from ..training.job import Job


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("recipe", metavar="RECIPE", help="what to train; see `isqa-bench list`")
    options.add_set(parser, "change a key of the recipe's config, such as a=0.25 or steps=500")
    parser.add_argument("--config", type=options.path, metavar="FILE", help="a file of config keys")
    parser.add_argument("--name", help="the trained model's name (default: my-RECIPE)")
    parser.add_argument("--data", type=options.path, metavar="PATH", help="the training data")
    team = parser.add_argument_group("for the recipe team; the paper's recipes take --suite too")
    team.add_argument("--suite", metavar="NAME", help="the game and its data (default: scenes)")
    team.add_argument("--split", metavar="NAME", help="the split to train on (default: train)")
    options.add_names(team, "freeze", "the seats whose weights are not updated")
    for kind in agent_kinds():
        flag = f"--{kind.replace('_', '-')}"
        team.add_argument(flag, metavar="NAME", help=f"the same as --set {kind}=NAME")
    parser.add_argument(
        "--prepare", action="store_true", help="only fill the caches of sketches and regions"
    )
    parser.add_argument(
        "--out",
        type=options.path,
        default=Path("models"),
        metavar="DIR",
        help="where models and checkpoints are kept (default: models)",
    )
    parser.add_argument(
        "--seeds",
        type=options.comma_list(int, "whole numbers"),
        metavar="N,M",
        help="train once for each seed, as NAME-N and NAME-M",
    )
    options.add_names(parser, "tracker", "also log to these, such as tensorboard or wandb")
    options.add_resume(parser, "the checkpoints")
    options.add_compute(parser)
    options.add_plugin(parser)


def job_of(args: argparse.Namespace) -> "Job":
    """Return the job that the parsed arguments ask for."""
    from ..api.training import make_job

    settings = options.read_settings(args.set)
    for key, values in settings.items():
        if len(values) > 1:
            raise InputError(f"--set {key}: a training takes one value. Write a list as [1,2].")
    single = {key: values[0] for key, values in settings.items()}
    for key in ("suite", "split", "freeze", *agent_kinds()):
        if value := getattr(args, key):
            if key in single:
                raise InputError(f"give --{key} or --set {key}, not both.")
            single[key] = value
    return replace(
        make_job(args.recipe, single, args.config, args.name, args.data, args.out),
        seed=args.seed or 0,
        device=args.device,
        command=args.command_line,
        prepare_only=args.prepare,
        resume=bool(args.resume),
        trackers=args.tracker or (),
    )


def execute(args: argparse.Namespace) -> int:
    """Train, then print the dev metrics and the command that uses the models."""
    if args.seeds and args.seed is not None:
        raise InputError("give --seed or --seeds, not both.")
    job = job_of(args)

    from ..api.training import jobs_for_seeds, run_with_progress
    from ..training.next_steps import next_step
    from ..training.tracking import CURVE_PNG

    presets: list[Path] = []
    for seeded in jobs_for_seeds(job, args.seeds) if args.seeds else [job]:
        with redirect_stdout(sys.stderr):
            result = run_with_progress(seeded)
        if result:
            for metric, value in result.metrics.items():
                print(f"{metric}: {value:.4g}")
            for preset in result.presets:
                print(f"Saved {preset}, with its weights and model card.")
            print(f"Learning curve: {seeded.checkpoints / CURVE_PNG}")
            presets += result.presets
    if presets:
        print(next_step(job, presets, args.plugin))
    elif args.prepare:
        print(f"The caches in {args.out} are full. Give the command without --prepare to train.")
    return 0
