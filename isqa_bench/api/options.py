"""A run's options, as a config file, the command line or a Python call gives them."""

from collections.abc import Mapping
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from isqa_bench_registry.discovery import load_plugins
from isqa_bench_registry.errors import InputError, unknown

from ..compat.configs import read_config
from ..runner.spec import Spec

_ROLES = ("sender", "receiver", "feedback", "drawer", "guesser", "decider", "metric")
_PLAIN = (
    "suite",
    "data",
    "reference",
    "split",
    "limit",
    "seed",
    "batch_size",
    "device",
    "out",
    "workers",
    "scheduler",
    "fresh",
)
_WHERE = {"workers", "scheduler"}  # either replaces both of a config file's
OPTIONS = (*_ROLES, *_PLAIN, "budget", "rounds", "rules", "settings", "plugin")


def make_spec(given: Mapping[str, Any], config: str | Path | None, command: str) -> Spec:
    """What is given replaces the config file's value. Settings and plugins add to the file's."""
    layers = [_filed(Path(config).expanduser())] if config else []
    layers.append({key: value for key, value in given.items() if value is not None})
    if layers[-1].keys() & _WHERE:
        layers = [
            {key: each[key] for key in each.keys() - _WHERE} for each in layers[:-1]
        ] + layers[-1:]
    options = {key: value for layer in layers for key, value in layer.items()}
    if options.keys() >= _WHERE:
        raise InputError(
            "give --workers for local processes or --scheduler for a cluster, not both."
        )
    load_plugins(each for layer in layers for each in as_list(layer.get("plugin")))
    settings = {key: values for layer in layers for key, values in _settings(layer).items()}
    fields = {key: _checked(key, options[key]) for key in _PLAIN if key in options}
    for key in (*_ROLES, "budget", "rounds"):
        values = [_checked(key, each) for each in as_list(options.get(key))]
        fields[f"{key.removesuffix('s')}s"] = values
    return Spec(**fields, settings=settings, command=command)


def as_list(value: Any) -> list[Any]:
    """One value, or several in a list, tuple, range, array or series."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return list(value)
    return [] if value is None else [value]


def swept(settings: Mapping[str, Any] | None) -> dict[str, list[Any]]:
    """A list is a sweep, so a value that is itself a list goes inside another."""
    return {key: as_list(value) or [value] for key, value in (settings or {}).items()}


def _filed(path: Path) -> dict[str, Any]:
    options = {key: value for key, value in read_config(path).items() if value is not None}
    try:
        for key, value in options.items():
            if key not in OPTIONS:
                raise unknown("key", key, OPTIONS)
            for each in as_list(value) if key in ("budget", "rounds") else [value]:
                _checked(key, each)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return options


def _settings(layer: Mapping[str, Any]) -> dict[str, list[Any]]:
    rules, settings = (_checked(key, layer.get(key, {})) for key in ("rules", "settings"))
    return swept({**{f"rules.{key}": value for key, value in rules.items()}, **settings})


def _checked(key: str, value: Any) -> Any:
    def need(kinds: Any, what: str, least: int | None = None) -> None:
        wrong = isinstance(value, bool) or not isinstance(value, kinds)
        if wrong or (least is not None and value < least):
            raise InputError(f"{key} must be {what}, not {value!r}.")

    if key in ("limit", "batch_size", "rounds", "workers"):
        need(Integral, "a whole number from 1", 1)
        return int(value)
    if key == "seed":
        need(Integral, "a whole number")
        return int(value)
    if key == "budget":
        need(Real, "a number in (0, 1]")
        return float(value)
    if key in ("data", "reference", "out"):
        need(str | PathLike, "a path")
        return Path(value).expanduser()
    if key == "fresh" and not isinstance(value, bool):
        raise InputError(f"fresh must be true or false, not {value!r}.")
    if key in ("rules", "settings"):
        need(Mapping, "a dictionary")
    return str(value) if key in ("split", "device", "scheduler") else value
