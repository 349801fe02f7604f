"""Train a model from a recipe, or resume its training."""

import argparse
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path

from isqa_bench_registry.component import check_name
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.presets import load_preset
from isqa_bench_registry.registries import RECIPES, REGISTRIES

from ..reports.console import progress_bar
from ..training.config import recipe_config
from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE", help="see `isqa-bench list`")
    options.add_set(parser, "change a key of the recipe's config, such as a=0.25 or steps=500")
    parser.add_argument("--config", type=options.path, metavar="FILE", help="such keys, in a file")
    parser.add_argument("--name", help="the trained model's name (default: my-RECIPE)")
    parser.add_argument("--data", type=options.path, metavar="PATH", help="a folder of photos")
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
    options.add_compute(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    for kind in ("sender", "receiver", "feedback") if args.recipe not in RECIPES else ():
        if args.recipe in REGISTRIES[kind]:
            raise InputError(
                f"{args.recipe} is a {kind}, not a recipe. Train it with: isqa-bench train {kind} "
                f"--set {kind}={args.recipe}"
            )
    recipe = RECIPES.component(args.recipe)
    if args.data and "with_data" in recipe.defaults:
        recipe = RECIPES.component(recipe.defaults["with_data"])
        print(f"With --data, {args.recipe} is the recipe {recipe.name}.", file=sys.stderr)
    settings = options.read_settings(args.set)
    for key, values in settings.items():
        if len(values) > 1:
            raise InputError(f"--set {key}: a training takes one value. Write a list as [1,2].")
    config = recipe_config(
        recipe, {key: values[0] for key, values in settings.items()}, args.config
    )
    name = args.name or f"my-{args.recipe}"
    check_name(name)
    if args.data and not args.data.exists():
        raise InputError(f"{args.data}: no such folder.")

    from ..training.job import Job, train
    from ..training.next_steps import next_step

    job = Job(
        recipe=recipe.name,
        config=config,
        name=name,
        out=args.out,
        seed=args.seed or 0,
        data=args.data,
        device=args.device,
        command=args.command_line,
        prepare_only=args.prepare,
    )
    with progress_bar() as show, redirect_stdout(sys.stderr):

        def report(step: int, losses: Mapping[str, float]) -> None:
            show(f"Training {name}, loss {losses['loss']:.3f}", step, config["steps"])

        trained = train(job, report)
    if trained:
        preset, figures = trained
        for figure, value in figures.items():
            print(f"{figure}: {value:.4g}")
        print(f"Saved {preset}, with its weights and model card.")
        print(next_step(job, load_preset(preset), [*args.plugin, str(preset)]))
    elif args.prepare:
        print(f"The caches in {args.out} are full. Give the command without --prepare to train.")
    return 0
