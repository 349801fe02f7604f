"""A run's options, as a config file, the command line or a Python call gives them."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from isqa_bench_registry.discovery import load_plugins
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import all_flags, player_kinds
from isqa_bench_registry.values import convert, is_data
from isqa_bench_registry.words import Word

from ..compat.configs import read_config
from .choices import Filed
from .spec import Spec

Count = Annotated[int, Field(ge=1)]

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
    "resume": bool,
}
_WHERE = {"workers", "scheduler"}  # either replaces both of a config file's


def option_names() -> tuple[str, ...]:
    """Those of a run, with the seats and flags of the games that are loaded."""
    return (
        *player_kinds(),
        *all_flags(),
        "metric",
        "suite",
        *_PLAIN,
        "plugin",
        "rules",
        "settings",
    )


def make_spec(given: Mapping[str, Any], config: str | Path | None, command: str) -> Spec:
    """What is given replaces the config file's value. Settings and plugins add to the file's."""
    load_plugins(_plugins(given.get("plugin")))
    layers = [_filed(Path(config).expanduser())] if config else []
    layers.append(_typed_options(given, option_names(), "option"))
    if layers[-1].keys() & _WHERE:
        layers = [
            {key: each[key] for key in each.keys() - _WHERE} for each in layers[:-1]
        ] + layers[-1:]
    options = {key: value for layer in layers for key, value in layer.items()}
    if options.keys() >= _WHERE:
        raise InputError(
            "give --workers for local processes or --scheduler for a cluster, not both."
        )
    if options.get("fresh") and options.get("resume"):
        raise InputError("give --fresh to start again or --resume to carry on, not both.")
    return Spec(
        **{key: options[key] for key in ("suite", *_PLAIN) if key in options},
        players={kind: options[kind] for kind in player_kinds() if kind in options},
        flags={name: options[name] for name in all_flags() if name in options},
        metrics=options.get("metric", []),
        settings={key: values for layer in layers for key, values in _settings(layer).items()},
        command=command,
    )


def read_options(path: Path, keys: Callable[[], Collection[str]]) -> dict[str, Any]:
    """Those of a config or study file, typed as a run's are. Its plugins may bring more `keys`."""
    filed = read_config(path)
    try:
        load_plugins(_plugins(filed.get("plugin")))
        return _typed_options(filed, keys(), "key")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _plugins(given: object) -> list[str]:
    return [str(_one("plugin", each, str)) for each in as_list(given)]


def _typed_options(given: Mapping[str, Any], keys: Collection[str], what: str) -> dict[str, Any]:
    for key in (key for key in given if key not in keys):
        raise unknown(what, key, keys)
    return {key: _typed(key, value) for key, value in given.items() if value is not None}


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

    options = read_options(path, option_names)
    for key in options.keys() & {*player_kinds(), "metric"}:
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
    if key == "plugin":
        return _plugins(value)
    if flag := all_flags().get(key):
        return [flag.checked(_one(key, each, flag.type)) for each in as_list(value)]
    if key in (*player_kinds(), "metric"):
        return [*map(_component, as_list(value))]
    if key in ("rules", "settings"):
        if not isinstance(value, Mapping):
            raise InputError(f"{key} must be a dictionary, not {value!r}.")
        return swept(value)
    return _component(value) if key == "suite" else value


def _one(key: str, value: object, kind: object) -> Any:
    if isinstance(value, os.PathLike) or (key == "device" and not is_data(value)):
        value = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    found = convert(key, value, str if kind is Path else kind)
    return Path(found).expanduser() if kind is Path else found


def _component(item: object) -> object:
    """A name is text, even if it reads as a number."""
    if isinstance(item, Mapping) and "type" in item:
        return {**item, "type": _component(item["type"])}
    return item.text if isinstance(item, Word) else item
