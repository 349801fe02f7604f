"""The advice that ends a training: the command that uses the model with its partners and data."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import DEFAULT_GAME, all_seats, declared_game, games_of
from isqa_bench_registry.presets import load_preset
from isqa_bench_registry.registries import DATASETS, registry
from isqa_bench_registry.values import write_value

from ..runner.options import Spec
from ..runner.plan import make_plan
from ..runner.teams import has_seen, training_photos
from .config import changed_settings, default_config
from .job import Job
from .provenance import installed_names

_NO_HELD_OUT_PHOTOS = (
    "Too few of these photos were held out to evaluate on them alone, so this command's scores are "
    "marked as trained on these photos. For a fair score, give it other data.\n"
)


def next_step(job: Job, presets: Sequence[Path], plugins: Sequence[str]) -> str:
    """Say what to do with the `presets` that a job wrote. `plugins` are those that it loaded."""
    models = [load_preset(preset) for preset in presets]
    for model in models:
        if model.name in registry(model.kind):
            taken = f"A {model.kind} named {model.name} exists"
            return f"{taken}: change the name in that file to load both."
    options = [word for plugin in (*plugins, *map(str, presets)) for word in ("--plugin", plugin)]
    seat = all_seats().get(models[0].kind)
    if seat and not seat.plays:
        return _train_receiver_advice(job, models[0], options)
    return _run_advice(job, models, presets[0], options)


def _train_receiver_advice(job: Job, model: Component, plugin_options: Sequence[str]) -> str:
    """A model that does not play, such as a detector, needs a receiver trained on top of it."""
    words = list(plugin_options)
    if job.data:
        words += ["--data", str(job.config.get("held_out") or job.data)]
    if job.out != Path("models"):
        words += ["--out", str(job.out)]
    words += ["--set", f"{model.kind}={model.name}", "--name", f"{model.name}-mcan"]
    recipe = job.recipe.defaults.get("next", "mcan")
    return f"Fit a receiver: isqa-bench train {recipe} {shlex.join(words)}"


def _run_advice(
    job: Job, models: Sequence[Component], preset: Path, plugin_options: Sequence[str]
) -> str:
    suite = job.config["suite"] if "suite" in job.recipe.uses else job.recipe.defaults.get("suite")
    game = declared_game(games_of(DATASETS.component(suite) if suite else models[0])[0])
    words = [*plugin_options, *_suite_options(job, suite, game), *_team_options(job, game, models)]
    settings = {f"rules.{key}": value for key, value in job.config.get("rules", {}).items()}
    warning = ""
    if suite and job.data:
        settings |= _suite_settings(job, DATASETS.component(suite))
        if _uses_training_photos(job, suite, models[0], settings):
            held_out = {**settings, "suite.unseen_by": str(preset)}
            if _uses_training_photos(job, suite, models[0], held_out) is False:
                settings = held_out
            else:
                warning = _NO_HELD_OUT_PHOTOS
    if settings:
        words += ["--set", *(f"{key}={write_value(value)}" for key, value in settings.items())]
    return f"{warning}Use it with: isqa-bench run {shlex.join(words)}"


def _suite_options(job: Job, suite: str | None, game: Component) -> list[str]:
    """Return the options that choose the data. `suite` is the one that reads the job's `--data`."""
    if suite:
        return ["--suite", suite, "--data", str(job.data)] if job.data else ["--suite", suite]
    generated, default = job.config.get("suite"), game.defaults.get("suite")
    if generated and generated != default:
        return ["--suite", str(generated)]  # The job's --data, if any, holds only extra photos.
    return ["--suite", default] if default and game.name != DEFAULT_GAME else []


def _team_options(job: Job, game: Component, models: Sequence[Component]) -> list[str]:
    """Return the options that seat the models with their training partners, under their flags."""
    by_seat: dict[str, list[str]] = {}
    for model in models:
        by_seat.setdefault(model.kind, []).append(model.name)
    words = [word for seat, names in by_seat.items() for word in (f"--{seat}", ",".join(names))]
    if 1 < len(by_seat) < len(models) and job.config.get("population", 1) == 1:  # several seeds
        words.append("--zip")
    seats = [seat.kind for seat in game.seats if seat.plays]
    trained = [model.kind for model in models]
    if trained[0] not in seats:
        return words
    for seat in seats:
        partners = installed_names(seat, job.config.get(seat) or job.config.get(f"{seat}s"))
        if partners and seat not in trained:
            words += [f"--{seat}", ",".join(partners)]
    for flag in game.flags:
        if isinstance(value := job.config.get(flag.name), flag.type):
            words += [f"--{flag.name}", str(value)]
    return words


def _suite_settings(job: Job, suite: Component) -> dict[str, object]:
    """Return the settings with which the training read its data, in the form that `run` takes."""
    changed = changed_settings(job.config, default_config(job.recipe))
    changed |= job.config.get("suite_params", {})
    keys = (key for key in suite.params if key in changed and key not in suite.uses)
    return {f"suite.{key}": changed[key] for key in keys}


def _uses_training_photos(
    job: Job, suite: str, model: Component, settings: Mapping[str, object]
) -> bool | None:
    """Return whether such a run uses the model's training photos, or None if it cannot be run."""
    values = {key: [value] for key, value in settings.items()}
    try:
        spec = Spec(suite=suite, data=job.data, settings=values)
        return has_seen(training_photos([model]), make_plan(spec)[1])
    except InputError:
        return None
