"""`isqa_bench.train`, and the parts of it that `isqa-bench train` shares."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.component import Component, check_name
from isqa_bench_registry.data import local_data
from isqa_bench_registry.discovery import load_plugins
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import agent_kinds
from isqa_bench_registry.registries import RECIPES, registry

from ..reports.console import progress_bar, show_notices
from ..runner.options import as_list
from ..runner.signals import handling_stop_signals
from ..training.config import adapt_to_suite, recipe_config, team_rules, unfrozen_seats

if TYPE_CHECKING:
    from ..training.job import Job, JobResult

log = logging.getLogger(__name__)


def train(
    recipe: str,
    *,
    settings: Mapping[str, object] | None = None,
    config: str | Path | None = None,
    name: str | None = None,
    data: str | Path | None = None,
    out: str | Path = "models",
    seed: int = 0,
    seeds: Sequence[int] | None = None,
    device: str | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    resume: bool = False,
    tracker: str | Sequence[str] | None = None,
) -> Path | list[Path]:
    """Train a model, or resume its training, as `isqa-bench train` does. Return its preset.

        preset = isqa_bench.train("prageo", settings={"steps": 500}, name="mine")
        isqa_bench.run(plugin=preset, sender="mine")

    Args:
        recipe: What to train. `isqa-bench list recipe` shows the recipes.
        settings: Keys of the recipe's config, as for `--set`. The recipe `team` also takes its
            `suite`, its agents and `freeze` here.
        config: A file of such keys, which `settings` overrides.
        name: The trained model's name. The default is "my-RECIPE".
        data: The file or folder to train on.
        out: The folder in which models and checkpoints are kept.
        seed: The seed of the training.
        seeds: Several seeds, in place of `seed`. One model is trained for each, as NAME-SEED.
        device: "cpu" or "cuda". The default is `ISQA_BENCH_DEVICE`, or else CUDA if available.
        plugin: The `.py` plugins and `.json` presets to load first.
        resume: Whether to continue from checkpoints without checking that the plugins still behave
            as before.
        tracker: The experiment trackers to log to, such as "tensorboard" or "wandb".

    Returns:
        The preset's path. For the recipe `team`, or with `seeds`, it is a list of every preset.
    """
    show_notices()
    load_plugins(as_list(plugin))
    config_file, data_path = (Path(path).expanduser() if path else None for path in (config, data))
    job = make_job(recipe, settings or {}, config_file, name, data_path, Path(out).expanduser())
    job, presets = (
        replace(job, seed=seed, device=device, resume=resume, trackers=as_list(tracker)),
        [],
    )
    for seeded in jobs_for_seeds(job, seeds) if seeds else [job]:
        result = run_with_progress(seeded)
        assert result
        for metric, value in result.metrics.items():
            log.info("%s: %.4g", metric, value)
        presets += result.presets
    return presets if seeds or "seats" in job.recipe.defaults else presets[0]


def jobs_for_seeds(job: "Job", seeds: Sequence[int]) -> list["Job"]:
    """Return a job for each seed, whose name ends in that seed."""
    return [replace(job, seed=seed, name=f"{job.name}-{seed}") for seed in dict.fromkeys(seeds)]


def make_job(
    recipe: str,
    settings: Mapping[str, object],
    config_file: Path | None,
    name: str | None,
    data: Path | None,
    out: Path,
) -> "Job":
    """Validate a request, and return its job, with seed 0 and the default device."""
    component = adapt_to_suite(_find_recipe(recipe, bool(data)), settings, config_file)
    config = recipe_config(component, settings, config_file)
    if "freeze" in config:  # Report a team's bad rule or seat before torch is imported.
        team_rules(config)
        unfrozen_seats(config)
    check_name(name := name or f"my-{recipe}")
    data = data and local_data(data, config.get("split"), ["train"])

    from ..training.job import Job

    command = f"isqa_bench.train({recipe!r}, settings={dict(settings)!r})"
    return Job(recipe=component, config=config, name=name, out=out, data=data, command=command)


def run_with_progress(job: "Job") -> "JobResult | None":
    """Run a job with a progress bar, and return what `run_job` returns."""
    from ..training.job import run_job

    with progress_bar() as show, handling_stop_signals():

        def report(step: int, losses: Mapping[str, float]) -> None:
            show(f"Training {job.name}, loss {losses['loss']:.3f}", step, job.config["steps"])

        return run_job(job, report)


def _find_recipe(name: str, has_data: bool) -> Component:
    """Return the named recipe, or its variant for photos if there is `--data` and it has one."""
    if name not in RECIPES:
        for kind in agent_kinds():
            if kind in RECIPES and name in registry(kind):
                raise InputError(
                    f"{name} is a {kind}, not a recipe. Train it with: isqa-bench train {kind} "
                    f"--set {kind}={name}"
                )
    recipe = RECIPES.component(name)
    if has_data and "with_data" in recipe.defaults:
        recipe = RECIPES.component(recipe.defaults["with_data"])
        log.info("With --data, %s is the recipe %s.", name, recipe.name)
    return recipe
