"""Digests of source code, taken without importing it."""

import ast
import hashlib
import importlib.util
import sys
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

from isqa_bench_registry.classes import root_module
from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.discovery import loaded_at


def files_digest(files: Iterable[Path], root: Path | None = None) -> str:
    """Of the files' contents, and their names or their paths under `root`, wherever that is."""
    lines = (
        f"{file.relative_to(root or file.parent).as_posix()} {file_sha256(file)}"
        for file in sorted(files)
    )
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def source_digest(component: Component) -> str:
    """Code with no file to read gets a new one each time, so it is never served from the cache."""
    files = _source_files(component)
    return files_digest(files) if files else uuid.uuid4().hex


def edited_since_import(component: Component) -> bool:
    """Whether the code in memory may no longer be the code on disk."""
    root = root_module(component)
    times = (file.stat().st_mtime for file in _source_files(component))
    return root in sys.modules and any(loaded_at(root) < each <= time.time() for each in times)


def _source_files(component: Component) -> set[Path]:
    """The whole package that holds a target, or its file and the neighbours that it imports."""
    root = root_module(component)
    spec = sys.modules[root].__spec__ if root in sys.modules else importlib.util.find_spec(root)
    if spec and spec.submodule_search_locations:
        folders = map(Path, spec.submodule_search_locations)
        return {file for folder in folders for file in folder.rglob("*.py")}
    if spec and spec.origin and spec.origin.endswith(".py"):
        file = Path(spec.origin)
        installed = file.parent.name in ("site-packages", "dist-packages")
        return {file} if installed else _with_neighbours(file)
    return set()


def _with_neighbours(file: Path) -> set[Path]:
    found, unread = {file}, [file]
    while unread:
        for name in _imported_names(unread.pop()):
            near = {*file.parent.glob(f"{name}.py"), *file.parent.glob(f"{name}/**/*.py")}
            unread += near - found
            found |= near
    return found


def _imported_names(file: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except SyntaxError:  # then it cannot run, and imports nothing
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module and not n.level]
    return {name.partition(".")[0] for name in names}
