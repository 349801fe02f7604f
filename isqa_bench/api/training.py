"""`isqa_bench.train`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench_registry.component import check_name
from isqa_bench_registry.discovery import load_plugins
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import player_kinds
from isqa_bench_registry.hub_data import local_data
from isqa_bench_registry.registries import RECIPES, registry

from ..reports.console import progress_bar, show_notices
from ..runner.options import as_list
from ..runner.signals import stopping_like_ctrl_c
from ..training.config import default_config, given_suite, recipe_config
from ..training.lessons import for_suite, learning_seats, rules_of, with_suites_partners

if TYPE_CHECKING:
    from ..training.job import Job

log = logging.getLogger(__name__)


def train(
    recipe: str,
    *,
    settings: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    name: str | None = None,
    data: str | Path | None = None,
    out: str | Path = "models",
    seed: int = 0,
    device: str | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    resume: bool = False,
) -> Path | list[Path]:
    """Train a model, or resume its training, as `isqa-bench train` does. Return its preset.

        preset = isqa_bench.train("prageo", settings={"steps": 500}, name="mine")
        isqa_bench.run(plugin=preset, sender="mine")

    `settings` has the keys of `--set`. The recipe `team` takes its `suite` there, and returns a
    list, with the preset of each seat that learnt.
    """
    show_notices()
    load_plugins(as_list(plugin))
    config_file, photos = (Path(each).expanduser() if each else None for each in (config, data))
    job = make_job(recipe, settings or {}, config_file, name, photos, Path(out).expanduser())
    trained = perform(replace(job, seed=seed, device=device, resume=resume))
    assert trained
    for figure, value in trained[1].items():
        log.info("%s: %.4g", figure, value)
    return trained[0] if "seats" in job.recipe.defaults else trained[0][0]


def make_job(
    recipe: str,
    settings: Mapping[str, Any],
    config: Path | None,
    name: str | None,
    data: Path | None,
    out: Path,
) -> "Job":
    """With seed 0, on the usual device."""
    for kind in (each for each in player_kinds() if each in RECIPES and recipe not in RECIPES):
        if recipe in registry(kind):
            raise InputError(
                f"{recipe} is a {kind}, not a recipe. Train it with: isqa-bench train {kind} "
                f"--set {kind}={recipe}"
            )
    declared = RECIPES.component(recipe)
    if data and "with_data" in declared.defaults:
        declared = RECIPES.component(declared.defaults["with_data"])
        log.info("With --data, %s is the recipe %s.", recipe, declared.name)
    if declared.defaults.get("any_game"):
        declared = for_suite(declared, given_suite(declared, settings, config), settings)
    elif "suite" in default_config(declared):
        declared = with_suites_partners(declared, given_suite(declared, settings, config))
    filled = recipe_config(declared, settings, config)
    if "freeze" in filled:  # so that a bad rule or seat is named before torch is imported
        rules_of(filled)
        learning_seats(filled)
    check_name(name := name or f"my-{recipe}")
    data = data and local_data(data, filled.get("split"), usual=["train"])

    from ..training.job import Job

    return Job(
        recipe=declared,
        config=filled,
        name=name,
        out=out,
        seed=0,
        data=data,
        device=None,
        command=f"isqa_bench.train({recipe!r}, settings={dict(settings)!r})",
        prepare_only=False,
    )


def perform(job: "Job") -> tuple[list[Path], dict[str, float]] | None:
    """The presets and their figures, unless it only prepares or this is not its first process."""
    from ..training.job import train as train_job

    with progress_bar() as show, stopping_like_ctrl_c():

        def report(step: int, losses: Mapping[str, float]) -> None:
            show(f"Training {job.name}, loss {losses['loss']:.3f}", step, job.config["steps"])

        return train_job(job, report)
