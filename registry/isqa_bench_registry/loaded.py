"""Which plugins this process has loaded, and where each component came from."""

import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from .classes import root_module
from .component import Component

BUILT_IN = ("isqa_bench", "isqa_bench_plugins")
_STARTED = time.time()


@dataclass
class Loaded:
    """`origins` and `registrars` give the installed module or the file's of each kind and name."""

    started: bool = False
    broken: dict[str, str] = field(default_factory=dict)
    files: set[Path | str] = field(default_factory=set)
    origins: dict[tuple[str, str], str] = field(default_factory=dict)
    registrars: dict[tuple[str, str], str] = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)
    times: dict[str, float] = field(default_factory=dict)


state = Loaded()


def origin(component: Component) -> str | None:
    """The module that every command imports to learn of an installed component."""
    return state.origins.get((component.kind, component.name))


def package_of(component: Component) -> str | None:
    """What pip installs to get it."""
    return state.packages.get(origin(component) or "")


def declared_in(component: Component) -> str | None:
    """The module of the plugin, installed or a file, that declared it or its untrained base."""
    names = (component.name, component.weights and component.weights.base)
    found = {**state.origins, **state.registrars}
    modules = (found.get((component.kind, str(name))) for name in names)
    return next((each for each in modules if each in sys.modules), None)


def is_built_in(component: Component) -> bool:
    return root_module(component) in BUILT_IN


def loaded_at(module: str) -> float:
    """The earliest time at which a plugin's module can have been read."""
    return state.times.get(module, _STARTED)


def loaded_plugins() -> list[str]:
    """What `load_plugins` has loaded, as another process can load it."""
    return sorted(map(str, state.files))
