"""A recipe's config, with a user's config file and the command line's settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Literal

from mmengine import Config
from pydantic import Field

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.parameters import typed
from isqa_bench_registry.registries import registry
from isqa_bench_registry.values import convert, type_like
from isqa_bench_registry.words import plain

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
    "version": None,
    **dict.fromkeys(("summary", "authors", "paper", "code", "provides")),
}
_COUNTS = (
    "steps",
    "checkpoint_every",
    "batch_size",
    "repeats",
    "dev_scenes",
    "dev_photos",
    "dev_games",
)
# The keys whose defaults do not show their types.
_TYPES: dict[str, object] = {
    **dict.fromkeys(_COUNTS, Annotated[int, Field(ge=1)]),
    **dict.fromkeys(("lr", "weight_decay", "warmup", "clip_grad"), float),
    **dict.fromkeys(("version", "summary", "authors", "paper", "code"), str | None),
    "provides": list[str] | None,
    "bfloat16": bool | Literal["auto"],
    "lr_steps": list[tuple[float, float]] | None,
}


def is_description(key: str) -> bool:
    """Return whether a key only describes the trained model, and so changes no weight."""
    return key.endswith("summary") or key in ("authors", "paper", "code", "provides")


def default_config(recipe: Component) -> dict[str, Any]:
    own = plain(read_config(recipe.defaults["config"]))
    return {**_TRAINER, **own, **deepcopy(recipe.defaults.get("settings", {}))}


def recipe_config(
    recipe: Component, settings: Mapping[str, Any], file: Path | None = None
) -> dict[str, Any]:
    """The settings replace the file's values, and those the recipe's own.

    `KEY.PARAM` sets a parameter of the component that KEY names, where a recipe allows it.
    """
    config = Config(default_config(recipe))
    defaults = dict(_leaves(config.to_dict()))
    filed = dict(_leaves(read_config(file))) if file else {}
    sources: dict[tuple[str, str], Path | None] = {}
    for layer, source in (filed, file), (settings, None):
        for key, value in layer.items():
            owner, _, param = key.partition(".")
            owner = owner.removesuffix("_params")
            if owner == "rules" and param and "rules" in config:
                config.merge_from_dict({key: plain(value)})  # its game checks it
                continue
            if owner in recipe.uses and param == "type":
                key = owner
            elif owner in recipe.uses and param and f"{owner}_params" in config:
                config.merge_from_dict({f"{owner}_params.{param}": value})
                sources[owner, param.partition(".")[0]] = source
                continue
            with _naming(source):
                if key not in defaults:
                    raise unknown(f"{recipe.name} setting", key, defaults)
                config.merge_from_dict(
                    {key: convert(key, value, _type(recipe, key, defaults[key]))}
                )
    # Only now is it known which component a parameter is for.
    found: dict[str, Any] = config.to_dict()
    for owner, component in used_components(recipe, found).items():
        own = found.get(f"{owner}_params", {})
        for param, value in own.items():
            with _naming(sources.get((owner, param))):
                own[param] = typed(component, {param: value})[param]
    return found


def given_suite(recipe: Component, settings: Mapping[str, Any], file: Path | None) -> str:
    """Which a team's recipe must know before it can read its other keys."""
    filed = dict(_leaves(read_config(file))) if file else {}
    layers = (settings, filed, default_config(recipe))
    given = next(e[key] for e in layers for key in ("suite", "suite.type") if e.get(key))
    return str(convert("suite", given, str))


def used_components(recipe: Component, config: Mapping[str, Any]) -> dict[str, Component]:
    """The components that a config names, by its keys."""
    for key in recipe.uses:
        if config.get(f"{key}_params") and config[key] is None:
            raise InputError(f"give the {key} that these parameters are for: --set {key}=NAME.")
    return {
        key: registry(kind).component(str(config[key]))
        for key, kind in recipe.uses.items()
        if config[key] is not None
    }


def _type(recipe: Component, key: str, default: object) -> object:
    if key in _TYPES or key in recipe.types:
        return {**_TYPES, **recipe.types}[key]
    if key in recipe.uses:
        return str | None
    if type(default) is int and "." not in key and is_built_in(recipe):
        return int  # their configs write every float with a point
    kind = type_like(default)
    return kind if kind is object or isinstance(default, int | float) else kind | None


@contextmanager
def _naming(file: Path | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}" if file else f"--set: {error}") from error


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
