"""The command that puts a model to use, with the partners and the data that it trained with."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from isqa_bench_registry.component import Component
from isqa_bench_registry.games import DEFAULT_GAME, all_seats, declared_game, games_of
from isqa_bench_registry.registries import RECIPES, registry

from .job import Job


def next_step(job: Job, model: Component, plugins: Sequence[str]) -> str:
    """`plugins` has the model's preset, and those of its training."""
    if model.name in registry(model.kind):
        return (
            f"A {model.kind} named {model.name} exists: change the name in that file to load both."
        )
    declared = RECIPES.component(job.recipe).defaults
    words = [word for each in plugins for word in ("--plugin", each)]
    if model.kind in all_seats() and not all_seats()[model.kind].plays:
        data = job.data and (job.config.get("held_out") or job.data)
        words += ["--data", str(data)] if data else []
        words += ["--out", str(job.out)] if job.out != Path("models") else []
        words += ["--set", f"{model.kind}={model.name}", "--name", f"{model.name}-mcan"]
        return (
            f"Fit a receiver: isqa-bench train {declared.get('next', 'mcan')} {shlex.join(words)}"
        )
    game = declared_game(games_of(model)[0])
    if "suite" in declared:
        words += ["--suite", declared["suite"], "--data", str(job.data)]
    elif game.name != DEFAULT_GAME and "suite" in game.defaults:
        words += ["--suite", game.defaults["suite"]]
    words += [f"--{model.kind}", model.name, *_team(job, game, model.kind)]
    return f"Use it with: isqa-bench run {shlex.join(words)}"


def _team(job: Job, game: Component, seat: str) -> list[str]:
    seats = [each.kind for each in game.seats if each.plays]
    if seat not in seats:
        return []
    config, words = job.config, []
    for role in (each for each in seats if each != seat):
        given = config.get(role) or config.get(f"{role}s")
        names = given if isinstance(given, list | tuple) else [given]
        if known := [name for name in names if isinstance(name, str) and name in registry(role)]:
            words += [f"--{role}", ",".join(known)]
    flags = (each.name for each in game.flags if isinstance(config.get(each.name), each.type))
    return [*words, *(word for name in flags for word in (f"--{name}", str(config[name])))]
