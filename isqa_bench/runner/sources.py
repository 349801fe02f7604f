"""A component's source code, found without importing it."""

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

from isqa_bench_registry.classes import root_module, target_name, target_of
from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.loaded import declared_in, loaded_at

# Like the device, the libraries that isqa-bench installs move only a network's last digits.
_NOT_FOLLOWED = sys.stdlib_module_names.union(
    "PIL cv2 huggingface_hub isqa_bench isqa_bench_registry matplotlib mmcv mmdet mmengine numpy "
    "open_clip openai pandas pydantic safetensors scipy timm torch torchvision tqdm "
    "transformers".split()
)


def files_digest(files: Iterable[Path], root: Path | None = None) -> str:
    """Of the files' contents, and their names or their paths under `root`, wherever that is."""
    lines = (
        f"{file.relative_to(root or file.parent).as_posix()} {file_sha256(file)}"
        for file in sorted(files)
    )
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


@cache
def kit_digest() -> str:
    """Return the digest of the helpers that any plugin may call."""
    core = Path(__file__).parents[1]
    folders = ("channel", "data", "evaluation")
    return files_digest((file for name in folders for file in (core / name).rglob("*.py")), core)


def code_digest(component: Component) -> str:
    """Code with no file to read gets a new one each time, so it is never served from the cache."""
    files = code_files(component)
    return files_digest(files) if files else uuid.uuid4().hex


def source_digest(component: Component) -> str:
    """Return the digest that a training records, in which a package counts whole."""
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


def external_files(component: Component) -> set[Path]:
    """Return the code that a plugin imports from outside its own package or folder.

    An installed library counts whole. Any other code is followed one import at a time.
    """
    with suppress(Exception, SystemExit):  # a class that does not import is named when it is built
        target_of(component)  # its module may add to sys.path
    own = code_files(component)
    followed, unread, libraries = set(own), list(own), dict[str, ModuleSpec]()
    while unread:
        file = unread.pop()
        near = set() if file in own else imported_by(file, file.parent)
        for name in {name for level, name in imports_of(file) if not level}:
            top, _, rest = name.partition(".")
            if top in _NOT_FOLLOWED or top == root_module(component) or not (spec := spec_of(top)):
                continue
            folders = [*map(Path, spec.submodule_search_locations or ())]
            if any(map(_is_installed, folders or package_files(spec))):
                libraries[top] = spec
            elif folders:
                near.update(each for folder in folders for each in _files_on_the_way(folder, rest))
            else:
                near |= package_files(spec)
        unread += [each for each in near - followed if each.suffix == ".py"]
        followed |= near
    return followed.union(*map(package_files, libraries.values())) - own


def edited_since_import(component: Component, external: Iterable[Path] = ()) -> bool:
    """Return whether the code in memory may no longer be the code on disk."""
    root = root_module(component)
    since = loaded_at(declared_in(component) or root)
    times = (file.stat().st_mtime for file in (*code_files(component), *external))
    return root in sys.modules and any(since < each <= time.time() for each in times)


def _is_installed(module: Path) -> bool:
    return module.parent.name in ("site-packages", "dist-packages")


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
            found |= {file} if _is_installed(file) else reachable([file], file.parent)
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


def imports_of(file: Path) -> tuple[tuple[int, str], ...]:
    """Return each import's leading dots and name. In `from a import b`, b may be a module."""
    return _imports_in(file.read_bytes())


@lru_cache(maxsize=1024)
def _imports_in(source: bytes) -> tuple[tuple[int, str], ...]:
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:  # then it cannot run, and imports nothing
        return ()
    found = []
    for node in nodes:
        if isinstance(node, ast.Import):
            found += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = (".".join(filter(None, [node.module, each.name])) for each in node.names)
            found += [(node.level, name) for name in names]
    return tuple(found)
