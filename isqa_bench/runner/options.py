"""Step 1: reading a run's options, from the command line, a config file or a Python call."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from isqa_bench_registry.discovery import load_plugins
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import agent_kinds, all_flags
from isqa_bench_registry.values import Unquoted, convert, is_data

from ..compat.configs import read_config
from ..interfaces.suite import Source


@dataclass(frozen=True, kw_only=True)
class Spec:
    """What a command asks for. Whatever is left empty comes from the suite's defaults.

    Most fields are the options of `isqa-bench run`. A component is a name, `dict(type=name, ...)`,
    a class or an object.

    Attributes:
        agents: The agents to sweep, for each kind of seat.
        flags: The values to sweep, for each of the game's flags.
        settings: The values to sweep, for each key of `--set`.
        zip: Whether the seats' agents are paired in order, in place of every combination.
        command: The command line, to be recorded in the manifest.
        long_lived: Whether plugins may be edited while this process runs, as in a notebook.
        baselines: Whether each team's baseline is played too.
    """

    suite: object = "scenes"
    data: Path | None = None
    split: str | None = None
    agents: Mapping[str, Sequence[object]] = field(default_factory=dict)
    flags: Mapping[str, Sequence[float]] = field(default_factory=dict)
    reference: Path | None = None
    metrics: Sequence[object] = ()
    settings: Mapping[str, Sequence[object]] = field(default_factory=dict)
    zip: bool = False
    limit: int | None = None
    seed: int = 0
    batch_size: int = 32
    device: str | None = None
    workers: int | None = None
    scheduler: str | None = None
    out: Path = Path("runs")
    fresh: bool = False
    resume: bool = False
    max_requests: int | None = None
    max_usd: float | None = None
    command: str = ""
    long_lived: bool = False
    baselines: bool = False

    @property
    def source(self) -> Source:
        """The options that the suite is built with."""
        return Source(data=self.data, split=self.split, seed=self.seed)


@dataclass(frozen=True)
class ConfigValue:
    """A setting from a config file. It is checked during planning, and an error names the file."""

    value: object
    file: Path


_Count = Annotated[int, Field(ge=1)]

# The options that take one value, with their types.
_SCALARS: dict[str, object] = {
    "data": Path,
    "reference": Path,
    "split": str,
    "limit": _Count,
    "seed": int,
    "batch_size": _Count,
    "device": str,
    "out": Path,
    "workers": _Count,
    "scheduler": str,
    "zip": bool,
    "fresh": bool,
    "resume": bool,
    "max_requests": Annotated[int, Field(ge=0)],
    "max_usd": Annotated[float, Field(gt=0, allow_inf_nan=False)],
}
_CLUSTER_OPTIONS = {"workers", "scheduler"}


def option_names() -> tuple[str, ...]:
    """Return the names of a run's options, including the loaded games' seats and flags."""
    components = ("metric", "suite")
    return (*agent_kinds(), *all_flags(), *components, *_SCALARS, "plugin", "rules", "settings")


def make_spec(values: Mapping[str, object], config: str | Path | None, command: str) -> Spec:
    """Load the plugins, and combine the options that are given with those of a config file.

    An option that is given replaces the file's. Settings and plugins add to the file's.
    """
    load_plugins(_plugin_list(values.get("plugin")))
    from_file = _read_run_config(Path(config).expanduser()) if config else {}
    explicit = _convert_options(values, option_names(), "option")
    if explicit.keys() & _CLUSTER_OPTIONS:  # either one replaces both of the file's
        from_file = {key: from_file[key] for key in from_file.keys() - _CLUSTER_OPTIONS}
    options = {**from_file, **explicit}
    if options.keys() >= _CLUSTER_OPTIONS:
        raise InputError(
            "give --workers for local processes or --scheduler for a cluster, not both."
        )
    if options.get("fresh") and options.get("resume"):
        raise InputError("give --fresh to start again or --resume to carry on, not both.")
    return Spec(
        **{key: options[key] for key in ("suite", *_SCALARS) if key in options},
        agents={kind: options[kind] for kind in agent_kinds() if kind in options},
        flags={name: options[name] for name in all_flags() if name in options},
        metrics=options.get("metric", []),
        settings={**_settings_in(from_file), **_settings_in(explicit)},
        command=command,
    )


def read_options(path: Path, keys: Callable[[], Collection[str]]) -> dict[str, Any]:
    """Read a config or a study file, and convert its values as a run's options are.

    `keys` returns the valid keys. It is called after the file's plugins load, as they may add some.
    """
    config = read_config(path)
    try:
        load_plugins(_plugin_list(config.get("plugin")))
        return _convert_options(config, keys(), "key")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def as_list(value: object) -> list[Any]:
    """Return the items of a list, tuple, range or array, or else a list of the one value."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return list(value)
    return [] if value is None else [value]


def as_sweeps(settings: Mapping[str, object] | None) -> dict[str, list[object]]:
    """Return each setting's values to sweep. A value that is itself a list goes inside another."""
    return {str(key): as_list(value) or [value] for key, value in (settings or {}).items()}


def _read_run_config(path: Path) -> dict[str, Any]:
    """Read `--config`, and tag each setting with the file so that later errors can name it."""

    def tag_params(component: object) -> object:
        if not (isinstance(component, Mapping) and "type" in component):
            return component
        params = {key: ConfigValue(value, path) for key, value in component.items()}
        return {**params, "type": component["type"]}

    options = read_options(path, option_names)
    for key in options.keys() & {*agent_kinds(), "metric"}:
        options[key] = [tag_params(component) for component in options[key]]
    if "suite" in options:
        options["suite"] = tag_params(options["suite"])
    for key in options.keys() & {"rules", "settings"}:
        options[key] = {
            name: [ConfigValue(value, path) for value in values]
            for name, values in options[key].items()
        }
    return options


def _settings_in(options: Mapping[str, Any]) -> dict[str, list[object]]:
    rules = {f"rules.{key}": values for key, values in options.get("rules", {}).items()}
    return {**rules, **options.get("settings", {})}


def _convert_options(
    options: Mapping[str, object], keys: Collection[str], noun: str
) -> dict[str, Any]:
    for key in options:
        if key not in keys:
            raise unknown(noun, key, keys)
    return {key: _convert_option(key, value) for key, value in options.items() if value is not None}


def _convert_option(key: str, value: object) -> object:
    if key in _SCALARS:
        return _convert_scalar(key, value, _SCALARS[key])
    if key == "plugin":
        return _plugin_list(value)
    if flag := all_flags().get(key):
        return [flag.checked(_convert_scalar(key, item, flag.type)) for item in as_list(value)]
    if key in (*agent_kinds(), "metric"):
        return [_name_as_text(item) for item in as_list(value)]
    if key in ("rules", "settings"):
        if not isinstance(value, Mapping):
            raise InputError(f"{key} must be a dictionary, not {value!r}.")
        return as_sweeps(value)
    return _name_as_text(value) if key == "suite" else value


def _convert_scalar(key: str, value: object, kind: object) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif key == "device" and not is_data(value):  # a torch.device
        value = str(value)
    if kind is Path:
        return Path(convert(key, value, str)).expanduser()
    return convert(key, value, kind)


def _plugin_list(plugins: object) -> list[str]:
    return [str(_convert_scalar("plugin", plugin, str)) for plugin in as_list(plugins)]


def _name_as_text(component: object) -> object:
    """Keep a component's name as text, even if it reads as a number."""
    if isinstance(component, Mapping) and "type" in component:
        return {**component, "type": _name_as_text(component["type"])}
    return component.text if isinstance(component, Unquoted) else component
