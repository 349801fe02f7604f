"""Digests of source code, taken without importing it."""

import ast
import hashlib
import importlib.util
import sys
import uuid
from collections.abc import Iterable
from pathlib import Path

from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.registries import target_name


def files_digest(files: Iterable[Path]) -> str:
    """Of the files' names and contents, wherever they are."""
    lines = (f"{file.name} {file_sha256(file)}" for file in sorted(files))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def source_digest(component: Component) -> str:
    """Of the whole package that holds a target, or of its file and the neighbours it imports."""
    root = target_name(component).partition(":")[0].partition(".")[0]
    spec = sys.modules[root].__spec__ if root in sys.modules else importlib.util.find_spec(root)
    if spec and spec.submodule_search_locations:
        folders = map(Path, spec.submodule_search_locations)
        return files_digest(file for folder in folders for file in folder.rglob("*.py"))
    if spec and spec.origin and spec.origin.endswith(".py"):
        file = Path(spec.origin)
        installed = file.parent.name in ("site-packages", "dist-packages")
        return files_digest([file] if installed else _with_neighbours(file))
    return uuid.uuid4().hex  # code with no file to read is never served from the cache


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
