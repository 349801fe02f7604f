"""Finding plugins: installed entry points, and files named on the command line."""

import hashlib
import importlib.util
import sys
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import pluggy

from . import hooks
from .component import Component
from .errors import InputError, describe, unknown
from .presets import load_preset
from .registries import REGISTRIES


@dataclass
class _Found:
    started: bool = False
    broken: dict[str, str] = field(default_factory=dict)
    files: set[Path] = field(default_factory=set)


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
            try:
                _register(point.load())
            except (Exception, SystemExit) as error:
                _found.broken[f"{point.name} ({point.value})"] = describe(error)
    return _found.broken


def load_file(path: Path) -> None:
    """Load a plugin from a Python file, or a trained model from its JSON preset."""
    discover()
    if not path.is_file():
        raise InputError(f"{path}: no such plugin file.")
    resolved = path.resolve()
    if resolved in _found.files:
        return
    try:
        if path.suffix == ".json":
            _declare(load_preset(path))
        else:
            _register(_import_file(resolved))
    except (Exception, SystemExit) as error:
        cause = describe(error).removeprefix(f"{path}: ")
        raise InputError(f"{path}: {cause}") from error
    _found.files.add(resolved)


def _is_built_in(module: str) -> bool:
    return module.startswith("isqa_bench_plugins.")


def _import_file(path: Path) -> ModuleType:
    name = f"_isqa_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or path.suffix != ".py":
        raise InputError("a plugin is a .py file, or a .json preset from `isqa-bench train`.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # so that it can import its neighbours, as a script can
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
