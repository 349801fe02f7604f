"""A component's source code, found without importing it."""

import ast
import hashlib
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path

from isqa_bench_registry.classes import root_module, target_name
from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.loaded import declared_in, loaded_at


def files_digest(files: Iterable[Path], root: Path | None = None) -> str:
    """Of the files' contents, and their names or their paths under `root`, wherever that is."""
    lines = (
        f"{file.relative_to(root or file.parent).as_posix()} {file_sha256(file)}"
        for file in sorted(files)
    )
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


@cache
def kit_digest() -> str:
    """Of the helpers that any plugin may call."""
    return files_digest(Path(__file__).parents[1].glob("kit/*.py"))


def code_digest(component: Component) -> str:
    """Code with no file to read gets a new one each time, so it is never served from the cache."""
    files = code_files(component)
    return files_digest(files) if files else uuid.uuid4().hex


def source_digest(component: Component) -> str:
    """For training, which no audit follows: a package counts whole."""
    spec = spec_of(root_module(component))
    if spec and spec.submodule_search_locations:
        return files_digest(package_files(spec))
    files = _imported_from([target_name(component).partition(":")[0]])
    return files_digest(files) if files else uuid.uuid4().hex


def code_files(component: Component) -> set[Path]:
    """Its module, the file that registers it, and what they import of their package or folder."""
    if not (files := _imported_from([target_name(component).partition(":")[0]])):
        return set()
    return files | _imported_from(filter(None, [declared_in(component)]))


def edited_since_import(component: Component) -> bool:
    """Whether the code in memory may no longer be the code on disk."""
    root = root_module(component)
    since = loaded_at(declared_in(component) or root)
    times = (file.stat().st_mtime for file in code_files(component))
    return root in sys.modules and any(since < each <= time.time() for each in times)


def spec_of(top: str) -> ModuleSpec | None:
    return getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)


def package_files(spec: ModuleSpec) -> set[Path]:
    folders = map(Path, spec.submodule_search_locations or ())
    files = {file for folder in folders for file in folder.rglob("*.py")}
    return files or ({Path(spec.origin)} if spec.has_location and spec.origin else set())


def _imported_from(modules: Iterable[str]) -> set[Path]:
    found: set[Path] = set()
    for module in modules:
        top, _, rest = module.partition(".")
        spec = spec_of(top)
        if spec and spec.submodule_search_locations:
            for folder in map(Path, spec.submodule_search_locations):
                found |= reachable(_files_on_the_way(folder, rest), folder.parent, only=top)
        elif spec and spec.origin and spec.origin.endswith(".py"):
            file = Path(spec.origin)
            installed = file.parent.name in ("site-packages", "dist-packages")
            found |= {file} if installed else reachable([file], file.parent)
    return found


def reachable(files: Iterable[Path], base: Path, only: str | None = None) -> set[Path]:
    """These files, and those in `base`, or in its package `only`, that their imports lead to."""
    found = set(files)
    unread = list(found)
    while unread:
        near = imported_by(unread.pop(), base, only)
        unread += near - found
        found |= near
    return found


def imported_by(file: Path, base: Path, only: str | None = None) -> set[Path]:
    found: set[Path] = set()
    for level, name in imports_of(file):
        if level or only in (None, name.partition(".")[0]):
            start = file.parents[level - 1] if 0 < level <= len(file.parents) else base
            found.update(_files_on_the_way(start, name, itself=bool(level)))
    return found


def _files_on_the_way(folder: Path, dotted: str, itself: bool = True) -> Iterator[Path]:
    """Importing a.b runs a/__init__.py too."""
    candidates = [folder / "__init__.py"] * itself
    for part in filter(None, dotted.split(".")):
        candidates += [folder / f"{part}.py", (folder := folder / part) / "__init__.py"]
    return filter(Path.is_file, candidates)


def imports_of(file: Path) -> list[tuple[int, str]]:
    """Each with its leading dots counted. In `from a import b`, b may be a module."""
    found = []
    for node in nodes_of(file):
        if isinstance(node, ast.Import):
            found += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = (".".join(filter(None, [node.module, each.name])) for each in node.names)
            found += [(node.level, name) for name in names]
    return found


def nodes_of(file: Path) -> tuple[ast.AST, ...]:
    """Its imports and constants."""
    return _parsed(file.read_bytes())


@lru_cache(maxsize=1024)
def _parsed(source: bytes) -> tuple[ast.AST, ...]:
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:  # then it cannot run, and imports nothing
        return ()
    return tuple(e for e in nodes if isinstance(e, ast.Import | ast.ImportFrom | ast.Constant))
