"""A recipe's config, with a user's config file and the command line's settings."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mmengine import Config

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.registries import REGISTRIES

from ..compat.configs import read_config

# What the trainer itself reads. A recipe's config may override these, and adds its own keys.
_TRAINER = {
    "steps": 1000,
    "lr": 1e-3,
    "weight_decay": 0.01,
    "warmup": 0.05,
    "clip_grad": 5.0,
    "checkpoint_every": 100,
    "bfloat16": "auto",
    "float16": False,
    "compact": False,
    "optimizer": "AdamW",
    "lr_steps": None,
}
_COUNTS = ("steps", "checkpoint_every", "batch_size", "repeats", "dev_scenes", "dev_photos")


def default_config(recipe: Component) -> dict[str, Any]:
    return {**_TRAINER, **read_config(recipe.defaults["config"])}


def recipe_config(
    recipe: Component, settings: Mapping[str, Any], file: Path | None = None
) -> dict[str, Any]:
    """The settings replace the file's values, and those the recipe's own."""
    config = Config(default_config(recipe))
    if file:
        filed = dict(_leaves(read_config(file)))
        try:
            _merge(recipe, config, filed)
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
    _merge(recipe, config, settings)
    for key, component in used_components(recipe, config.to_dict()).items():
        for param in config.get(f"{key}_params", ()):
            if param not in component.params:
                raise unknown(f"{component.name} parameter", param, component.params)
    return config.to_dict()


def used_components(recipe: Component, config: Mapping[str, Any]) -> dict[str, Component]:
    """The components that a config names, by its keys."""
    for key in recipe.uses:
        if config.get(f"{key}_params") and config[key] is None:
            raise InputError(f"give the {key} that these parameters are for: --set {key}=NAME.")
    return {
        key: REGISTRIES[kind].component(str(config[key]))
        for key, kind in recipe.uses.items()
        if config[key] is not None
    }


def _merge(recipe: Component, config: Config, settings: Mapping[str, Any]) -> None:
    """`KEY.PARAM` sets a parameter of the component that KEY names, where a recipe allows it."""
    known = dict(_leaves(config.to_dict()))
    for key, value in settings.items():
        owner, _, param = key.partition(".")
        owner = owner.removesuffix("_params")
        if param and owner in recipe.uses and (param == "type" or f"{owner}_params" in config):
            key = owner if param == "type" else f"{owner}_params.{param}"
        elif key not in known:
            raise unknown(f"{recipe.name} setting", key, known)
        elif _is_number(known[key]) and not _is_number(value):
            raise InputError(f"--set {key}={value}: {key} is a number, such as {known[key]}.")
        elif key in _COUNTS and not (isinstance(value, int) and value > 0):
            raise InputError(f"--set {key}={value}: {key} is a whole number from 1.")
        config.merge_from_dict({key: value})


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
