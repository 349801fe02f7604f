"""Which plugins this process has loaded, and where each component came from."""

import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from .classes import root_module
from .component import Component

BUILT_IN = ("isqa_bench", "isqa_bench_plugins")
_PROCESS_START = time.time()


@dataclass
class Loaded:
    """What discovery has loaded so far. Components are identified by their kind and name."""

    started: bool = False
    broken: dict[str, str] = field(default_factory=dict)  # why each entry point failed to load
    files: set[Path | str] = field(default_factory=set)  # the values of --plugin
    origins: dict[tuple[str, str], str] = field(default_factory=dict)  # installed modules
    file_origins: dict[tuple[str, str], str] = field(default_factory=dict)  # --plugin's modules
    packages: dict[str, str] = field(default_factory=dict)  # each installed module's distribution
    load_times: dict[str, float] = field(default_factory=dict)  # of --plugin's modules


state = Loaded()


def origin(component: Component) -> str | None:
    """Return the entry-point module that declares an installed component."""
    return state.origins.get((component.kind, component.name))


def package_of(component: Component) -> str | None:
    """Return the distribution to install for a component, or for the class of a preset."""
    if module := origin(component):
        return state.packages.get(module)
    roots = {module.partition(".")[0]: package for module, package in state.packages.items()}
    return roots.get(root_module(component))


def declared_in(component: Component) -> str | None:
    """Return the module of the plugin that declared a component, or else its untrained base."""
    for name in (component.name, component.weights and component.weights.base):
        key = component.kind, str(name)
        if (module := state.file_origins.get(key, state.origins.get(key))) in sys.modules:
            return module
    return None


def is_in_plugin_file(target: str, kind: str, name: str | None) -> bool:
    """Return whether a target's module is the `--plugin` file that declared a component.

    A training script may import that file by name. Importing it again would declare it twice.
    """
    module = sys.modules.get(state.file_origins.get((kind, str(name)), ""))
    return module is not None and Path(str(module.__file__)).stem == target.partition(":")[0]


def is_built_in(component: Component) -> bool:
    """Return whether a component's class ships with isqa-bench."""
    return root_module(component) in BUILT_IN


def loaded_at(module: str) -> float:
    """Return the earliest time at which a plugin's module can have been read."""
    return state.load_times.get(module, _PROCESS_START)


def loaded_plugins() -> list[str]:
    """Return what `load_plugins` has loaded, in the form in which another process can load it."""
    return sorted(map(str, state.files))
