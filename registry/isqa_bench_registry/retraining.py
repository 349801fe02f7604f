"""The command that trains a model again with other parameters."""

import json
import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from .component import Component, Weights
from .loaded import loaded_plugins
from .words import write_value


def paths_file(weights: Path) -> Path:
    """Where a training's plugins and data lie. It is apart from the preset, which is shared."""
    return weights.with_name(f".{weights.stem}.paths")


def retraining(component: Component, changes: Mapping[str, object], lead: str) -> str:
    """A sentence that ends in the model's own training, with `changes` to its parameters."""
    weights = component.weights
    assert weights is not None
    training = weights.training or _implied(component, weights)
    if weights.base and not training["keys"]:
        return f"They went on from earlier weights, so train {weights.base} anew with that value."
    if fixed := [param for param in changes if param not in training["keys"]]:
        return f"The recipe {weights.recipe} has no setting of its own for {fixed[0]}."
    changed = {training["keys"][param]: value for param, value in changes.items()}
    kept = {k: v for k, v in training["set"].items() if k.rpartition(".")[0] not in changed}
    settings = [f"{key}={write_value(value)}" for key, value in {**kept, **changed}.items()]
    words = ["isqa-bench", "train", weights.recipe]
    words += ["--seed", str(weights.seed)] if weights.seed else []
    words += ["--set", *settings, *_places(Path(weights.path)), "--name", "NAME"]
    lacking = training.get("data") and "--data" not in words
    note = "They were trained with photos, so add --data and your own folder. " if lacking else ""
    return f"{note}{lead}: {shlex.join(words)}"


def _implied(component: Component, weights: Weights) -> dict[str, dict[str, object]]:
    """What can be told of the training from a declaration that does not record it."""
    prefix = f"{component.kind}." if weights.base else ""
    named = component.params if weights.base else component.uses
    settings = {prefix + key: component.params[key] for key in named}
    return {
        "set": {component.kind: weights.base, **settings} if weights.base else settings,
        "keys": {key: prefix + key for key in component.params},
    }


def _places(weights: Path) -> list[str]:
    """The options that name files."""
    file = paths_file(weights)
    paths = json.loads(file.read_bytes()) if file.is_file() else {}
    loaded = [each for each in loaded_plugins() if Path(each).name != f"{weights.stem}.json"]
    names = {Path(each).name for each in loaded}
    others = [each for each in paths.get("plugins", ()) if Path(each).name not in names]
    others = [each for each in others if "://" in each or os.path.exists(each)]
    words = _each("--plugin", [*loaded, *others])
    words += _each("--data", filter(os.path.exists, [paths.get("data", "")]))
    if paths and weights.parent.resolve() != Path("models").resolve():
        words += _each("--out", [str(weights.parent)])
    return words


def _each(option: str, paths: Iterable[str]) -> list[str]:
    here = Path.cwd()
    short = (str(Path(p).relative_to(here)) if Path(p).is_relative_to(here) else p for p in paths)
    return [word for each in short for word in (option, each)]
