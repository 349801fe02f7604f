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

_EPILOG = """\
Every recipe takes these keys of --set, and may change the defaults given here:
  steps, batch_size, lr
                    Each recipe's config file gives their defaults.
  optimizer         This is AdamW (the default), Adam, or SGD with momentum 0.9. A
                    recipe's config may add optimizer_options.
  weight_decay      The default is 0.01.
  clip_grad         This limits the gradient's norm, by default to 5.
  warmup            The learning rate rises linearly over this share of the steps
                    (0.05), and then follows a cosine.
  lr_steps          This replaces the cosine with pairs of a share of the steps and
                    the factor of lr from there on.
  checkpoint_every  A checkpoint is saved after every 100 steps, or this many.
  eval_every        The model is scored on dev data after this many steps. The
                    default is a quarter of the steps, and at least 50. With 0 it
                    is scored only at the end.
  bfloat16          By default, training uses mixed bfloat16 if the hardware has it.
  float16           Set this to true for older GPUs. The loss is scaled on CUDA.
  compact           With true the weight matrices are stored in float16, and with
                    int8 in 8 bits.
  version           Set this for a model that replaces another of the same name.
  summary, authors, paper, code
                    These describe the model in its preset. The recipe team takes a
                    summary for each seat, such as picker_summary.
  provides          This adds capabilities to the preset, such as [held-out].

In ISQA, the recipe team also takes these:
  train_detector    With true, the receiver's detector learns too. The defaults are
                    then 1,200 steps at an lr of 0.001.
  detection_weight  This weights the detector's own loss. The default is 3 if the
                    detector learns, and otherwise 0.
  budgets           Each image's budget is drawn log-uniformly from this range.
  questions         This many questions about an image share its first drawing. The
                    default is 4, or 1 if the feedback learns.
  loss_on           The answer loss covers all rounds (all), or only the last (last).
  repeats           If the feedback learns, each episode is played this many times
                    (4), and those plays are one another's baseline.
  cost_weight       This charges the feedback for ink, so that stopping early pays.
  satisfied_above   In training, an episode requests no box once the receiver gives
                    a right answer a higher probability than this."""


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.formatter_class, parser.epilog = argparse.RawDescriptionHelpFormatter, _EPILOG
    parser.add_argument(
        "recipe",
        metavar="RECIPE",
        help="Choose what to train. `isqa-bench list recipe` shows the recipes.",
    )
    options.add_set(parser, "Change a key of the recipe's config, such as a=0.25 or steps=500.")
    parser.add_argument(
        "--config",
        type=options.path,
        metavar="FILE",
        help="Read keys of the recipe's config from this file.",
    )
    parser.add_argument("--name", help="Name the trained model. The default is my-RECIPE.")
    parser.add_argument(
        "--data",
        type=options.path,
        metavar="PATH",
        help="Train on the data in this file or folder.",
    )
    team = parser.add_argument_group("for the recipe team; the paper's recipes take --suite too")
    team.add_argument(
        "--suite",
        metavar="NAME",
        help="Choose the data, and with it the game. The default is scenes.",
    )
    team.add_argument(
        "--split",
        metavar="NAME",
        help="Train on this split. The default is the data's training split.",
    )
    options.add_names(
        team, "freeze", "Keep the weights of these seats fixed. Gradients still pass through them."
    )
    for kind in agent_kinds():
        flag = f"--{kind.replace('_', '-')}"
        team.add_argument(flag, metavar="NAME", help=f"This is the same as --set {kind}=NAME.")
    parser.add_argument(
        "--prepare", action="store_true", help="Fill the caches of sketches and regions, and stop."
    )
    parser.add_argument(
        "--out",
        type=options.path,
        default=Path("models"),
        metavar="DIR",
        help="Keep models and checkpoints in this folder. The default is models.",
    )
    parser.add_argument(
        "--seeds",
        type=options.comma_list(int, "whole numbers"),
        metavar="N,M",
        help="Train once for each seed, and name the models NAME-N and NAME-M. A team's agents are "
        "NAME-N-sender and so on.",
    )
    options.add_names(
        parser,
        "tracker",
        "Also log to these trackers, which you must install: tensorboard, wandb, "
        "mlflow, clearml, neptune, dvclive or aim.",
    )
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
