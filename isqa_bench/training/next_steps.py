"""The command that puts a model to use, with the partners and the data that it trained with."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from isqa_bench_registry.component import Component
from isqa_bench_registry.games import DEFAULT_GAME, all_seats, declared_game, games_of
from isqa_bench_registry.registries import DATASETS, registry
from isqa_bench_registry.words import write_value

from .job import Job

_SEEN = "It has trained on the data in this command: for a fair score, give it other data.\n"


def next_step(job: Job, models: Sequence[Component], plugins: Sequence[str]) -> str:
    """`plugins` has the models' presets, and those of their training."""
    for model in (each for each in models if each.name in registry(each.kind)):
        return (
            f"A {model.kind} named {model.name} exists: change the name in that file to load both."
        )
    model, declared = models[0], job.recipe.defaults
    words = [word for each in plugins for word in ("--plugin", each)]
    if model.kind in all_seats() and not all_seats()[model.kind].plays:
        data = job.data and (job.config.get("held_out") or job.data)
        words += ["--data", str(data)] if data else []
        words += ["--out", str(job.out)] if job.out != Path("models") else []
        words += ["--set", f"{model.kind}={model.name}", "--name", f"{model.name}-mcan"]
        return (
            f"Fit a receiver: isqa-bench train {declared.get('next', 'mcan')} {shlex.join(words)}"
        )
    suite = job.config["suite"] if "suite" in job.recipe.uses else declared.get("suite")
    game = declared_game(games_of(DATASETS.component(suite) if suite else model)[0])
    if suite:
        words += ["--suite", suite, *["--data", str(job.data)] * bool(job.data)]
    elif (generated := job.config.get("suite")) and generated != game.defaults.get("suite"):
        words += ["--suite", str(generated)]  # its --data, if any, holds only more photos
    elif game.name != DEFAULT_GAME and "suite" in game.defaults:
        words += ["--suite", game.defaults["suite"]]
    words += [word for each in models for word in (f"--{each.kind}", each.name)]
    words += _team(job, game, [each.kind for each in models])
    caution = _SEEN * bool(job.data and suite)
    return f"{caution}Use it with: isqa-bench run {shlex.join(words)}"


def _team(job: Job, game: Component, trained: Sequence[str]) -> list[str]:
    seats = [each.kind for each in game.seats if each.plays]
    if trained[0] not in seats:
        return []
    config, words = job.config, []
    for role in (each for each in seats if each not in trained):
        given = config.get(role) or config.get(f"{role}s")
        names = given if isinstance(given, list | tuple) else [given]
        if known := [name for name in names if isinstance(name, str) and name in registry(role)]:
            words += [f"--{role}", ",".join(known)]
    flags = (each.name for each in game.flags if isinstance(config.get(each.name), each.type))
    words += [word for name in flags for word in (f"--{name}", str(config[name]))]
    rules = [f"rules.{key}={write_value(each)}" for key, each in config.get("rules", {}).items()]
    return [*words, *["--set"] * bool(rules), *rules]
