"""The command that puts a model to use, with the partners and the data that it trained with."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from isqa_bench_registry.component import GAMES, Component
from isqa_bench_registry.registries import RECIPES, REGISTRIES

from ..store.finished import ROLES
from .job import Job


def next_step(job: Job, model: Component, plugins: Sequence[str]) -> str:
    """`plugins` has the model's preset, and those of its training."""
    if model.name in REGISTRIES[model.kind]:
        return (
            f"A {model.kind} named {model.name} exists: change the name in that file to load both."
        )
    declared = RECIPES.component(job.recipe).defaults
    words = [word for each in plugins for word in ("--plugin", each)]
    if model.kind == "detector":
        data = job.data and (job.config.get("held_out") or job.data)
        words += ["--data", str(data)] if data else []
        words += ["--out", str(job.out)] if job.out != Path("models") else []
        words += ["--set", f"detector={model.name}", "--name", f"{model.name}-mcan"]
        return (
            f"Fit a receiver: isqa-bench train {declared.get('next', 'mcan')} {shlex.join(words)}"
        )
    if "suite" in declared:
        words += ["--suite", declared["suite"], "--data", str(job.data)]
    elif model.kind in GAMES:
        words += ["--suite", GAMES[model.kind]]
    words += [f"--{model.kind}", model.name, *_team(job, model.kind)]
    return f"Use it with: isqa-bench run {shlex.join(words)}"


def _team(job: Job, seat: str) -> list[str]:
    if seat not in ROLES:
        return []
    config, words = job.config, []
    for role in (each for each in ROLES if each != seat):
        given = config.get(role) or config.get(f"{role}s")
        names = given if isinstance(given, list | tuple) else [given]
        if known := [name for name in names if isinstance(name, str) and name in REGISTRIES[role]]:
            words += [f"--{role}", ",".join(known)]
    return [*words, *(["--rounds", str(config["rounds"])] if "rounds" in config else [])]
