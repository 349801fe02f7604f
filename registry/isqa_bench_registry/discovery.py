"""Finding plugins: installed entry points, and files named on the command line."""

import hashlib
import importlib.util
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

import pluggy

from . import hooks, hub
from .classes import FILE_MODULE
from .component import Component
from .errors import InputError, Unavailable, describe, unknown
from .games import DEFAULT_GAME, kinds
from .loaded import BUILT_IN, state
from .presets import load_preset
from .registries import REGISTRIES, ComponentRegistry, registry

_manager = pluggy.PluginManager(hooks.PROJECT)
_manager.add_hookspecs(hooks)


def discover() -> dict[str, str]:
    """Load each installed plugin once, and return the broken ones with their causes.

    Pluggy's own loop stops at the first broken plugin and drops a repeated name silently.
    """
    if state.started:
        return state.broken
    state.started, found = True, {}
    points = entry_points(group=hooks.PROJECT)
    for point in sorted(points, key=_load_order):
        state.packages.update({point.module: point.dist.name} if point.dist else {})
        with _on_behalf_of(point):
            components = _components_of(point.load())
            _declare(each for each in components if each.kind == "game")
            found[point] = components
    # Only now is every kind known: a player may be installed under a name before its game's.
    for point, components in found.items():
        with _on_behalf_of(point):
            _declare(each for each in components if each.kind != "game")
    return state.broken


def _load_order(point: EntryPoint) -> tuple[bool, bool, str]:
    """Put the default game first and outside plugins last, so that a clash is the newcomer's."""
    parts = point.module.split(".")
    return parts[0] not in BUILT_IN, DEFAULT_GAME not in parts, point.value


@contextmanager
def _on_behalf_of(point: EntryPoint) -> Iterator[None]:
    before = _declared()
    try:
        yield
    except (Exception, SystemExit) as error:
        state.broken[f"{point.name} ({point.value})"] = describe(error)
    state.origins.update(dict.fromkeys(_declared() - before, point.module))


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
    if known_as in state.files:
        return
    before, module = _declared(), None
    try:
        if on_hub:
            _declare([hub.load_hub_preset(source)])
        elif path.suffix == ".json":
            _declare([load_preset(path)])
        else:
            _declare(_components_of(module := _import_file(path.resolve())))
    except Unavailable:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f", line {each.lineno}" for each in frames if each.filename == str(known_as)]
        cause = describe(error).removeprefix(f"{path}: ")
        raise InputError(f"{source}{''.join(own[-1:])}: {cause}") from error
    state.files.add(known_as)
    for each in _declared() - before:
        state.registrars[each] = module.__name__ if module else ""


def forget_plugin_files() -> None:
    """Undo `load_plugins`, so that the same files can be loaded and run again."""
    for (kind, name), module in state.registrars.items():
        registry(kind).withdraw(name)
        if (plugin := sys.modules.pop(module, None)) and _manager.is_registered(plugin):
            _manager.unregister(plugin)
    state.registrars.clear()
    state.files.clear()


def _declared() -> set[tuple[str, str]]:
    return {(kind, name) for kind, each in [*REGISTRIES.items()] for name in each.names()}


def _import_file(path: Path) -> ModuleType:
    name = f"{FILE_MODULE}{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or path.suffix != ".py":
        raise InputError("a plugin is a .py file, or a .json preset from `isqa-bench train`.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    state.times[name] = time.time()
    sys.path.append(str(path.parent))  # so that it can import its neighbours, as a script can
    # Compiled afresh: cached bytecode misses an edit of the same length within one second.
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


def _components_of(plugin: object) -> list[Component]:
    """Its games come first."""
    others = _manager.get_plugins()
    if plugin in others:
        return []
    _manager.register(plugin)
    try:
        _manager.check_pending()
        answers = _manager.subset_hook_caller("isqa_bench_components", others)()
        components = [component for answer in answers for component in answer]
    except BaseException:
        _manager.unregister(plugin)
        raise
    return sorted(components, key=lambda each: each.kind != "game")


def _declare(components: Iterable[Component]) -> None:
    known = kinds()
    for component in components:
        if component.kind not in known and component.kind not in (known := kinds()):
            raise unknown("kind", component.kind, known)
        registry(component.kind).declare(component)


ComponentRegistry.discover = discover
