"""Rebuilding the command that trained a model, to suggest it when other parameters are wanted."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from .component import Component, Weights
from .loaded import loaded_plugins
from .values import write_value


def paths_file(weights: Path) -> Path:
    """Return the file that records a training's local paths, which a shared preset must not."""
    return weights.with_name(f".{weights.stem}.paths")


def retraining_advice(component: Component, changes: Mapping[str, object], lead: str) -> str:
    """Return advice that starts with `lead` and ends in the training command with `changes`."""
    weights = component.weights
    assert weights is not None
    if not weights.recipe:
        return "Train others with that value."
    training = weights.training or _inferred_training(component, weights)
    config_keys = training["keys"]  # the recipe's setting for each parameter
    if weights.base and not config_keys:
        return f"They went on from earlier weights, so train {weights.base} anew with that value."
    if fixed := [param for param in changes if param not in config_keys]:
        return f"The recipe {weights.recipe} has no setting of its own for {fixed[0]}."
    changed = {config_keys[param]: value for param, value in changes.items()}
    kept = {
        key: value
        for key, value in training["set"].items()
        if key.rpartition(".")[0] not in changed
    }
    settings = [f"{key}={write_value(value)}" for key, value in {**kept, **changed}.items()]
    command = ["isqa-bench", "train", weights.recipe]
    if weights.seed:
        command += ["--seed", str(weights.seed)]
    command += ["--set", *settings, *_path_options(Path(weights.path)), "--name", "NAME"]
    advice = f"{lead}: {shlex.join(command)}"
    if training.get("data") and "--data" not in command:
        return f"They were trained with photos, so add --data and your own folder. {advice}"
    return advice


def _inferred_training(component: Component, weights: Weights) -> dict[str, dict[str, object]]:
    """Infer `Weights.training` for a declaration that does not record it."""
    prefix = f"{component.kind}." if weights.base else ""
    named = component.params if weights.base else component.uses
    settings = {prefix + key: component.params[key] for key in named}
    return {
        "set": {component.kind: weights.base, **settings} if weights.base else settings,
        "keys": {key: prefix + key for key in component.params},
    }


def _path_options(weights: Path) -> list[str]:
    """Return the training's --plugin, --data and --out, as far as those paths still exist."""
    file = paths_file(weights)
    recorded = json.loads(file.read_bytes()) if file.is_file() else {}
    plugins = [path for path in loaded_plugins() if Path(path).name != f"{weights.stem}.json"]
    names = {Path(path).name for path in plugins}
    for path in recorded.get("plugins", ()):
        if Path(path).name not in names and ("://" in path or os.path.exists(path)):
            plugins.append(path)
    options = [word for path in plugins for word in ("--plugin", _shortened(path))]
    if os.path.exists(recorded.get("data", "")):
        options += ["--data", _shortened(recorded["data"])]
    if recorded and weights.parent.resolve() != Path("models").resolve():
        options += ["--out", _shortened(str(weights.parent))]
    return options


def _shortened(path: str) -> str:
    here = Path.cwd()
    return str(Path(path).relative_to(here)) if Path(path).is_relative_to(here) else path
