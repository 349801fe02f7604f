"""Hashing the Python files that a component imports, so that edits invalidate stored runs."""

import ast
import hashlib
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path

from isqa_bench_registry.classes import root_module, target_module, target_of
from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.loaded import BUILT_IN, declared_in, loaded_at

# Not hashed: the standard library, isqa-bench and its dependencies. Like the device, their versions
# affect only floating-point rounding.
_NOT_FOLLOWED = sys.stdlib_module_names.union(
    "PIL cv2 huggingface_hub isqa_bench isqa_bench_registry matplotlib mmcv mmdet mmengine numpy "
    "open_clip openai pandas pydantic safetensors scipy timm torch torchvision tqdm "
    "transformers".split()
)


def files_digest(files: Iterable[Path], root: Path | None = None) -> str:
    """Hash the files' contents, and their names or their paths relative to `root`."""
    lines = (
        f"{file.relative_to(root).as_posix() if root else file.name} {file_sha256(file)}"
        for file in sorted(files)
    )
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


@cache
def kit_digest() -> str:
    """Return the digest of the helpers that any plugin may call."""
    core = Path(__file__).parents[1]
    folders = ("channel", "chat", "data", "evaluation")
    return files_digest((file for name in folders for file in (core / name).rglob("*.py")), core)


def code_digest(component: Component) -> str:
    """Return the digest of a component's code. With no file, it is random and matches no run."""
    files = code_files(component)
    return files_digest(files) if files else uuid.uuid4().hex


def package_digest(component: Component) -> str:
    """Return the digest that a training records, which covers the whole of a package."""
    spec = _find_module(root_module(component))
    if spec and spec.submodule_search_locations:
        return files_digest(_package_files(spec))
    files = _module_files(target_module(component))
    return files_digest(files) if files else uuid.uuid4().hex


def code_files(component: Component) -> set[Path]:
    """Return a component's module, the module that declares it, and what those import.

    Only imports within their own package, or for a single file its folder, are followed.
    """
    files = set(_module_files(target_module(component)))
    if files and (declaring := declared_in(component)):
        files |= _module_files(declaring)
    return files


def external_files(component: Component) -> set[Path]:
    """Return the code that a plugin imports from outside its own package or folder.

    All files of an installed library are included. Any other code is followed one import at a time.
    """
    with suppress(Exception, SystemExit):  # a class that does not import is reported when built
        target_of(component)  # its module may add to sys.path
    internal = code_files(component)
    followed, unread, libraries = set(internal), list(internal), dict[str, ModuleSpec]()
    while unread:
        file = unread.pop()
        imported = set() if file in internal else _imported_by(file, file.parent)
        for spec, submodule in _outside_imports(file, root_module(component)):
            folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
            if any(map(_in_site_packages, folders or _package_files(spec))):
                libraries[spec.name] = spec
            elif folders:
                imported.update(*(_files_run_by_import(folder, submodule) for folder in folders))
            else:
                imported |= _package_files(spec)
        unread += [path for path in imported - followed if path.suffix == ".py"]
        followed |= imported
    return followed.union(*map(_package_files, libraries.values())) - internal


def edited_since_import(component: Component, external: Iterable[Path] = ()) -> bool:
    """Return whether the code in memory may no longer be the code on disk."""
    root = root_module(component)
    since = loaded_at(declared_in(component) or root)
    times = (file.stat().st_mtime for file in (*code_files(component), *external))
    return root in sys.modules and any(since < edited <= time.time() for edited in times)


def _outside_imports(file: Path, root: str) -> Iterator[tuple[ModuleSpec, str]]:
    """Yield the top-level module and the rest of the name of each import that may be followed."""
    for name in {name for level, name in imports_of(file) if not level}:
        top, _, rest = name.partition(".")
        if top not in _NOT_FOLLOWED and top != root and (spec := _find_module(top)):
            yield spec, rest


def _in_site_packages(module: Path) -> bool:
    return module.parent.name in ("site-packages", "dist-packages")


def _find_module(top: str) -> ModuleSpec | None:
    return getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)


def _package_files(spec: ModuleSpec) -> set[Path]:
    folders = map(Path, spec.submodule_search_locations or ())
    files = {file for folder in folders for file in folder.rglob("*.py")}
    return files or ({Path(spec.origin)} if spec.has_location and spec.origin else set())


def _module_files(module: str) -> frozenset[Path]:
    """Return a module's file, and the files in its package or folder that it leads to."""
    is_shipped = module.partition(".")[0] in BUILT_IN
    return _shipped_module_files(module) if is_shipped else _search_module_files(module)


def _search_module_files(module: str) -> frozenset[Path]:
    top, _, rest = module.partition(".")
    spec, files = _find_module(top), set[Path]()
    if spec and spec.submodule_search_locations:
        for folder in map(Path, spec.submodule_search_locations):
            files |= _reachable(_files_run_by_import(folder, rest), folder.parent, package=top)
    elif spec and spec.origin and spec.origin.endswith(".py"):
        file = Path(spec.origin)
        files = {file} if _in_site_packages(file) else _reachable([file], file.parent)
    return frozenset(files)


# A built-in module is never reloaded, so the imports of the code in memory cannot change.
_shipped_module_files = cache(_search_module_files)


def _reachable(start: Iterable[Path], base: Path, package: str | None = None) -> set[Path]:
    """Return these files, and those under `base` that they import, directly or not."""
    files = set(start)
    unread = list(files)
    while unread:
        imported = _imported_by(unread.pop(), base, package)
        unread += imported - files
        files |= imported
    return files


def _imported_by(file: Path, base: Path, package: str | None = None) -> set[Path]:
    """Return the files under `base` that a file imports, or only those of one package there."""
    files: set[Path] = set()
    for level, name in imports_of(file):
        if level:
            start = file.parents[level - 1] if level <= len(file.parents) else base
            files.update(_files_run_by_import(start, name))
        elif package in (None, name.partition(".")[0]):
            files.update(_files_run_by_import(base, name, is_package=False))
    return files


def _files_run_by_import(folder: Path, dotted: str, is_package: bool = True) -> Iterator[Path]:
    """Yield the files that importing a name from a folder runs. Importing a.b runs a too."""
    candidates = [folder / "__init__.py"] if is_package else []
    for part in filter(None, dotted.split(".")):
        candidates += [folder / f"{part}.py", folder / part / "__init__.py"]
        folder /= part
    return filter(Path.is_file, candidates)


def imports_of(file: Path) -> tuple[tuple[int, str], ...]:
    """Return each import's leading dots and name. In `from a import b`, b may be a module."""
    return _imports_in(file.read_bytes())


@lru_cache(maxsize=1024)
def _imports_in(source: bytes) -> tuple[tuple[int, str], ...]:
    try:
        nodes: list[ast.AST] = [ast.parse(source)]
    except SyntaxError:  # then it cannot run, and imports nothing
        return ()
    imports = []
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            imports += [(node.level, prefix + alias.name) for alias in node.names]
        else:  # most nodes are inside expressions, which cannot hold an import
            nodes += (part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.expr))
    return tuple(imports)
