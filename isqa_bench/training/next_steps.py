"""The command that puts a model to use, with the partners and the data that it trained with."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import DEFAULT_GAME, all_seats, declared_game, games_of
from isqa_bench_registry.presets import load_preset
from isqa_bench_registry.registries import DATASETS, registry
from isqa_bench_registry.words import write_value

from ..runner.overlap import has_seen, training_photos
from ..runner.plan import make_plan
from ..runner.spec import Spec
from .config import default_config
from .export import settings_given
from .job import Job

_SEEN = (
    "Too few of these photos were held out to play them alone, so this command's scores are marked "
    "as trained on these photos. For a fair score, give it other data.\n"
)


def next_step(job: Job, presets: Sequence[Path], plugins: Sequence[str]) -> str:
    """`presets` are those that the job wrote, and `plugins` those that it loaded."""
    models, plugins = [*map(load_preset, presets)], [*plugins, *map(str, presets)]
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
    settings = {f"rules.{key}": each for key, each in job.config.get("rules", {}).items()}
    caution = ""
    if suite and job.data:
        settings |= _suite_settings(job, DATASETS.component(suite))
        held_out = {**settings, "suite.unseen_by": str(presets[0])}
        if _plays_seen_photos(job, suite, model, settings):
            if _plays_seen_photos(job, suite, model, held_out) is False:
                settings = held_out
            else:
                caution = _SEEN
    if settings:
        words += ["--set", *(f"{key}={write_value(each)}" for key, each in settings.items())]
    return f"{caution}Use it with: isqa-bench run {shlex.join(words)}"


def _suite_settings(job: Job, suite: Component) -> dict[str, object]:
    """Return the settings by which the training read its data, as a run's suite takes them."""
    given = settings_given(job.config, default_config(job.recipe))
    given |= job.config.get("suite_params", {})
    shared = (key for key in suite.params if key in given and key not in suite.uses)
    return {f"suite.{key}": given[key] for key in shared}


def _plays_seen_photos(
    job: Job, suite: str, model: Component, settings: Mapping[str, object]
) -> bool | None:
    """Return whether such a run plays the model's training photos, or None if it cannot be run."""
    spec = Spec(suite=suite, data=job.data, settings={k: [each] for k, each in settings.items()})
    try:
        return has_seen(training_photos([model]), make_plan(spec)[1])
    except InputError:
        return None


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
    return words
