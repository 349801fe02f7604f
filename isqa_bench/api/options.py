"""A run's options, as a config file, the command line or a Python call gives them."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from isqa_bench_registry.discovery import load_plugins
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.values import convert, is_data
from isqa_bench_registry.words import Word

from ..compat.configs import read_config
from ..games.isqa.rules import Rules
from ..runner.choices import Filed
from ..runner.spec import Spec

Count = Annotated[int, Field(ge=1)]

_ROLES = ("sender", "receiver", "feedback", "drawer", "guesser", "decider", "metric")
_PLAIN: dict[str, object] = {
    "data": Path,
    "reference": Path,
    "split": str,
    "limit": Count,
    "seed": int,
    "batch_size": Count,
    "device": str,
    "out": Path,
    "workers": Count,
    "scheduler": str,
    "fresh": bool,
}
_LISTS: dict[str, object] = {"budget": float, "rounds": Count, "plugin": str}
_WHERE = {"workers", "scheduler"}  # either replaces both of a config file's
OPTIONS = (*_ROLES, "suite", *_PLAIN, *_LISTS, "rules", "settings")


def make_spec(given: Mapping[str, Any], config: str | Path | None, command: str) -> Spec:
    """What is given replaces the config file's value. Settings and plugins add to the file's."""
    layers = [_filed(Path(config).expanduser())] if config else []
    layers.append({key: _typed(key, value) for key, value in given.items() if value is not None})
    if layers[-1].keys() & _WHERE:
        layers = [
            {key: each[key] for key in each.keys() - _WHERE} for each in layers[:-1]
        ] + layers[-1:]
    options = {key: value for layer in layers for key, value in layer.items()}
    if options.keys() >= _WHERE:
        raise InputError(
            "give --workers for local processes or --scheduler for a cluster, not both."
        )
    load_plugins(each for layer in layers for each in layer.get("plugin", ()))
    settings = {key: values for layer in layers for key, values in _settings(layer).items()}
    fields = {key: options[key] for key in ("suite", *_PLAIN) if key in options}
    for key in (*_ROLES, "budget", "rounds"):
        fields[f"{key.removesuffix('s')}s"] = options.get(key, [])
    return Spec(**fields, settings=settings, command=command)


def read_options(path: Path, keys: Collection[str]) -> dict[str, Any]:
    """Those of a config or study file. The ones that a run has take their types."""
    filed = read_config(path)
    try:
        for key in (key for key in filed if key not in keys):
            raise unknown("key", key, keys)
        return {key: _typed(key, value) for key, value in filed.items() if value is not None}
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def as_list(value: Any) -> list[Any]:
    """One value, or several in a list, tuple, range, array or series."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return list(value)
    return [] if value is None else [value]


def swept(settings: Mapping[str, Any] | None) -> dict[str, list[Any]]:
    """A list is a sweep, so a value that is itself a list goes inside another."""
    return {str(key): as_list(value) or [value] for key, value in (settings or {}).items()}


def _filed(path: Path) -> dict[str, Any]:
    """A setting meets its type only in planning, so each one remembers its file."""

    def noted(item: object) -> object:
        if not (isinstance(item, Mapping) and "type" in item):
            return item
        return {key: each if key == "type" else Filed(each, path) for key, each in item.items()}

    options = read_options(path, OPTIONS)
    for key in options.keys() & set(_ROLES):
        options[key] = [*map(noted, options[key])]
    if "suite" in options:
        options["suite"] = noted(options["suite"])
    for key in options.keys() & {"rules", "settings"}:
        options[key] = {
            name: [Filed(each, path) for each in values] for name, values in options[key].items()
        }
    return options


def _settings(layer: Mapping[str, Any]) -> dict[str, list[Any]]:
    rules = {f"rules.{key}": values for key, values in layer.get("rules", {}).items()}
    return {**rules, **layer.get("settings", {})}


def _typed(key: str, value: object) -> object:
    if key in _PLAIN:
        return _one(key, value, _PLAIN[key])
    if key in _LISTS:
        return [_one(key, each, _LISTS[key]) for each in as_list(value)]
    if key in _ROLES:
        return [*map(_component, as_list(value))]
    if key in ("rules", "settings"):
        if not isinstance(value, Mapping):
            raise InputError(f"{key} must be a dictionary, not {value!r}.")
        return swept(value)
    return _component(value) if key == "suite" else value


def _one(key: str, value: object, kind: object) -> object:
    if isinstance(value, os.PathLike) or (key == "device" and not is_data(value)):
        value = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    found = convert(key, value, str if kind is Path else kind)
    if key == "budget":
        return float(Rules(budget=found).budget)
    return Path(found).expanduser() if kind is Path else found


def _component(item: object) -> object:
    """A name is text, even if it reads as a number."""
    if isinstance(item, Mapping) and "type" in item:
        return {**item, "type": _component(item["type"])}
    return item.text if isinstance(item, Word) else item
