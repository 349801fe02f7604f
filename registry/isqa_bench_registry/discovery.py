"""Finding plugins: installed entry points, and the files and presets given with `--plugin`."""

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

from . import hooks
from .classes import FILE_MODULE
from .component import Component
from .errors import InputError, Unavailable, describe, unknown
from .games import kinds
from .loaded import BUILT_IN, state
from .presets import HUB_PREFIX, load_plugin_preset
from .registries import REGISTRIES, ComponentRegistry, registry

_manager = pluggy.PluginManager(hooks.PROJECT)
_manager.add_hookspecs(hooks)


def discover() -> dict[str, str]:
    """Load every installed plugin once, and return the cause of each that failed to load.

    pluggy's own loader is not used, since it stops at the first broken plugin and silently drops a
    repeated name.
    """
    if state.started:
        return state.broken
    state.started = True
    components: dict[EntryPoint, list[Component]] = {}
    for point in sorted(entry_points(group=hooks.PROJECT), key=_load_order):
        if point.dist:
            state.packages[point.module] = point.dist.name
        with _loading(point):
            declared = _components_of(point.load())
            _declare(component for component in declared if component.kind == "game")
            components[point] = declared
    # The games define the kinds of agent, so everything else is declared after all of them.
    for point, declared in components.items():
        with _loading(point):
            _declare(component for component in declared if component.kind != "game")
    return state.broken


def _load_order(point: EntryPoint) -> tuple[bool, str]:
    """Sort outside plugins last, so that a name clash never breaks a built-in one."""
    return point.module.partition(".")[0] not in BUILT_IN, point.value


@contextmanager
def _loading(point: EntryPoint) -> Iterator[None]:
    """Record what an installed plugin declares inside the block, and record its failure."""
    before = _declared()
    try:
        yield
    except (Exception, SystemExit) as error:
        state.broken[f"{point.name} ({point.value})"] = describe(error)
    state.origins.update(dict.fromkeys(_declared() - before, point.module))


def load_plugins(sources: Iterable[str | Path]) -> None:
    """Load the values of `--plugin`: Python files, presets, and presets on the hub.

    Python files are loaded first, since a preset may hold weights for a class in one.
    """
    for source in sorted(map(str, sources), key=lambda name: not name.endswith(".py")):
        _load(source)


def _load(source: str) -> None:
    discover()
    on_hub, path = source.startswith(HUB_PREFIX), Path(source).expanduser()
    if not on_hub and not path.is_file():
        raise InputError(
            f"{source}: no such plugin file. A preset on the hub is hf://OWNER/REPO/NAME.json."
        )
    location = source if on_hub else path.resolve()
    if location in state.files:
        return
    before, module = _declared(), None
    try:
        if on_hub or path.suffix == ".json":
            _declare([load_plugin_preset(source)])
        else:
            module = _import_file(path.resolve())
            _declare(_components_of(module))
    except Unavailable:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(location)]
        where = f"{source}, line {lines[-1]}" if lines else source
        raise InputError(f"{where}: {describe(error).removeprefix(f'{path}: ')}") from error
    state.files.add(location)
    for key in _declared() - before:
        state.file_origins[key] = module.__name__ if module else ""


def forget_plugin_files() -> None:
    """Undo `load_plugins`, so that the same files can be loaded and run again."""
    for (kind, name), module in state.file_origins.items():
        registry(kind).withdraw(name)
        if (plugin := sys.modules.pop(module, None)) and _manager.is_registered(plugin):
            _manager.unregister(plugin)
    state.file_origins.clear()
    state.files.clear()


def _declared() -> set[tuple[str, str]]:
    """Return the kind and the name of every declared component."""
    return {(kind, name) for kind in list(REGISTRIES) for name in registry(kind).names()}


def _import_file(path: Path) -> ModuleType:
    name = f"{FILE_MODULE}{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or path.suffix != ".py":
        raise InputError("a plugin is a .py file, or a .json preset from `isqa-bench train`.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    state.load_times[name] = time.time()
    sys.path.append(str(path.parent))  # so that it can import its neighbours, as a script can
    # Cached bytecode would miss an edit that keeps the file's length, made within one second.
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


def _components_of(plugin: object) -> list[Component]:
    """Register a plugin with pluggy, and return what its hook declares, with the games first."""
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
    return sorted(components, key=lambda component: component.kind != "game")


def _declare(components: Iterable[Component]) -> None:
    known = kinds()
    for component in components:
        if component.kind not in known:
            known = kinds()  # a game that was just declared may have added it
        if component.kind not in known:
            raise unknown("kind", component.kind, known)
        registry(component.kind).declare(component)


ComponentRegistry.discover = discover
