"""A recipe's config, with the command line's settings."""

from collections.abc import Iterator, Mapping
from typing import Any

from mmengine import Config

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, unknown

# What the trainer itself reads. A recipe's config may override these, and adds its own keys.
_TRAINER = {
    "steps": 1000,
    "lr": 1e-3,
    "weight_decay": 0.01,
    "warmup": 0.05,
    "clip_grad": 5.0,
    "checkpoint_every": 100,
    "bfloat16": "auto",
}
_COUNTS = ("steps", "checkpoint_every", "batch_size")


def recipe_config(recipe: Component, settings: Mapping[str, Any]) -> dict[str, Any]:
    config = Config({**_TRAINER, **Config.fromfile(str(recipe.defaults["config"])).to_dict()})
    known = dict(_leaves(config.to_dict()))
    for key, value in settings.items():
        if key not in known:
            raise unknown(f"{recipe.name} setting", key, known)
        if _is_number(known[key]) and not _is_number(value):
            raise InputError(f"--set {key}={value}: {key} is a number, such as {known[key]}.")
        if key in _COUNTS and not (isinstance(value, int) and value > 0):
            raise InputError(f"--set {key}={value}: {key} is a whole number from 1.")
    config.merge_from_dict(dict(settings))
    return config.to_dict()


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
