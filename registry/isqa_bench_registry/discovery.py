"""Finding plugins: installed entry points, and files named on the command line."""

import hashlib
import importlib.util
import sys
import time
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import pluggy

from . import hooks, hub, reads
from .classes import FILE_MODULE, root_module
from .component import Component
from .errors import InputError, Unavailable, describe, unknown
from .presets import load_preset
from .registries import REGISTRIES


@dataclass
class _Found:
    started: bool = False
    broken: dict[str, str] = field(default_factory=dict)
    files: set[Path | str] = field(default_factory=set)
    origins: dict[tuple[str, str], str] = field(default_factory=dict)
    registrars: dict[tuple[str, str], str] = field(default_factory=dict)
    loaded_at: dict[str, float] = field(default_factory=dict)


_BUILT_IN = "isqa_bench_plugins"
_STARTED = time.time()
_found = _Found()
_manager = pluggy.PluginManager(hooks.PROJECT)
_manager.add_hookspecs(hooks)


def discover() -> dict[str, str]:
    """Load each installed plugin once, and return the broken ones with their causes.

    Pluggy's own loop stops at the first broken plugin and drops a repeated name silently.
    """
    if not _found.started:
        _found.started = True
        points = entry_points(group=hooks.PROJECT)
        # Built-ins go first, so that a clash of names is the newcomer's error.
        for point in sorted(points, key=lambda p: (not _is_built_in(p.module), p.value)):
            before = _declared()
            reads.note_plugin(point.module.partition(".")[0])
            try:
                _register(point.load())
            except (Exception, SystemExit) as error:
                _found.broken[f"{point.name} ({point.value})"] = describe(error)
            _found.origins.update(dict.fromkeys(_declared() - before, point.module))
    return _found.broken


def origin(component: Component) -> str | None:
    """The module that every command imports to learn of an installed component."""
    return _found.origins.get((component.kind, component.name))


def declared_in(component: Component) -> str | None:
    """The module of the plugin, installed or a file, that declared it or its untrained base."""
    names = (component.name, component.weights and component.weights.base)
    found = {**_found.origins, **_found.registrars}
    modules = (found.get((component.kind, str(name))) for name in names)
    return next((each for each in modules if each in sys.modules), None)


def is_built_in(component: Component) -> bool:
    return root_module(component) == _BUILT_IN


def loaded_at(module: str) -> float:
    """The earliest time at which a plugin's module can have been read."""
    return _found.loaded_at.get(module, _STARTED)


def loaded_plugins() -> list[str]:
    """What `load_plugins` has loaded, as another process can load it."""
    return sorted(map(str, _found.files))


def load_plugins(sources: Iterable[str | Path]) -> None:
    """Python files go first, since a preset may hold weights for a class in one."""
    for source in sorted(map(str, sources), key=lambda each: not each.endswith(".py")):
        _load(source)


def _load(source: str) -> None:
    discover()
    on_hub, path = source.startswith(hub.PREFIX), Path(source).expanduser()
    if not on_hub and not path.is_file():
        raise InputError(
            f"{source}: no such plugin file. A preset on the hub is hf://OWNER/REPO/NAME.json."
        )
    known_as = source if on_hub else path.resolve()
    if known_as in _found.files:
        return
    before, module = _declared(), None
    try:
        if on_hub:
            _declare(hub.load_hub_preset(source))
        elif path.suffix == ".json":
            _declare(load_preset(path))
        else:
            _register(module := _import_file(path.resolve()))
    except Unavailable:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f", line {each.lineno}" for each in frames if each.filename == str(known_as)]
        cause = describe(error).removeprefix(f"{path}: ")
        raise InputError(f"{source}{''.join(own[-1:])}: {cause}") from error
    _found.files.add(known_as)
    for each in _declared() - before:
        _found.registrars[each] = module.__name__ if module else ""


def _declared() -> set[tuple[str, str]]:
    return {(kind, name) for kind, registry in REGISTRIES.items() for name in registry.names()}


def _is_built_in(module: str) -> bool:
    return module.startswith(f"{_BUILT_IN}.")


def _import_file(path: Path) -> ModuleType:
    name = f"{FILE_MODULE}{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or path.suffix != ".py":
        raise InputError("a plugin is a .py file, or a .json preset from `isqa-bench train`.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _found.loaded_at[name] = time.time()
    sys.path.append(str(path.parent))  # so that it can import its neighbours, as a script can
    reads.note_import(path)
    # Compiled afresh: cached bytecode misses an edit of the same length within one second.
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


def _register(plugin: object) -> None:
    others = _manager.get_plugins()
    if plugin in others:
        return
    _manager.register(plugin)
    try:
        _manager.check_pending()
        answers = _manager.subset_hook_caller("isqa_bench_components", others)()
        components = [component for answer in answers for component in answer]
    except BaseException:
        _manager.unregister(plugin)
        raise
    for component in components:
        _declare(component)


def _declare(component: Component) -> None:
    if component.kind not in REGISTRIES:
        raise unknown("kind", component.kind, REGISTRIES)
    REGISTRIES[component.kind].declare(component)
