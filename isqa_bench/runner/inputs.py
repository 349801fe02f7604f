"""What a component turned out to depend on, beyond all that its key knew beforehand.

Inputs map a place to the digest of what was there. A place is a path, which is relative to the
working folder or to the component's own where it can be, so that a copied project is checked
against its own files; or it is a module, wherever Python finds that.
"""

import ast
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from isqa_bench_registry import reads
from isqa_bench_registry.classes import root_module
from isqa_bench_registry.component import Component
from isqa_bench_registry.loaded import is_built_in

from ..compat.safetensors import announce_opens
from .choices import Choice
from .keys import named_paths, used_by
from .sources import (
    code_files,
    files_digest,
    imported_by,
    imports_of,
    nodes_of,
    package_files,
    spec_of,
)

Inputs = dict[str, str]

_HOME, _MODULE = "<plugin>/", "<module>/"
# Compiled libraries open these with no audit event, so one that the source names counts as read.
_NATIVE = (".onnx", ".pt", ".pth", ".jit", ".h5", ".hdf5", ".gguf", ".tflite", ".parquet")
# Like the device, the libraries that isqa-bench brings move only a network's last digits.
_OURS = frozenset(
    "PIL cv2 huggingface_hub matplotlib mmcv mmdet mmengine numpy open_clip openai pandas pydantic "
    "safetensors scipy timm torch torchvision tqdm transformers".split()
)


@contextmanager
def watching(choices: Iterable[Choice]) -> Iterator[None]:
    """Around each call of these components."""
    announce_opens()
    with reads.watching(path for each in choices for path in named_paths(each)):
        yield


class Tracker:
    """One component's inputs, as they grow."""

    def __init__(self, choice: Choice) -> None:
        self._home = _home(choice.component)
        components = [] if choice.live else [choice.component, *used_by(choice)]
        self._keyed = {file for each in components for file in code_files(each)}
        self._own = {root_module(each) for each in components}
        self._built_in = {f for each in components if is_built_in(each) for f in code_files(each)}
        self._followed: dict[Path, tuple[Inputs, set[Path]]] = {}
        self._modules = 0

    def inputs(self) -> Inputs:
        if self._modules != len(sys.modules):
            self._followed, self._modules = {}, len(sys.modules)
        found: Inputs = {}
        seen, unread = set(self._keyed), list(self._keyed)
        while unread:
            file = unread.pop()
            if file not in self._followed:
                self._followed[file] = ({}, set()) if file in self._built_in else self._follow(file)
            named, code = self._followed[file]
            read = {
                path: digest
                for path, digest in reads.reads_of(file).items()
                if Path(path) not in self._keyed and _is_input(path, digest)
            }
            found.update({**named, **{self._place(path): each for path, each in read.items()}})
            more = code | {Path(e) for e in read if e.endswith(".py") and os.path.isfile(e)}
            unread += more - seen
            seen |= more
        return dict(sorted(found.items()))

    def _follow(self, file: Path) -> tuple[Inputs, set[Path]]:
        """The inputs that a file's text points to, and the source files among them."""
        found: Inputs = {}
        code = set() if file in self._keyed else {file, *imported_by(file, file.parent)}
        for name in {name for level, name in imports_of(file) if not level}:
            top = name.partition(".")[0]
            if top in {*self._own, *reads.CORE, *sys.stdlib_module_names} or top not in sys.modules:
                continue
            files = _loaded_files(name)
            if not all(reads.is_library(str(each)) for each in files):
                code |= files
                if (origin := _origin(top)) and origin not in self._keyed:
                    found[_MODULE + top] = reads.digest_in_memory(origin)
            elif top not in _OURS and (digest := _library_digest(top)):
                found[_MODULE + top] = digest
        code -= self._keyed
        found.update({self._place(str(each)): reads.digest_in_memory(each) for each in code})
        for node in nodes_of(file):
            if isinstance(node, ast.Constant) and str(node.value).endswith(_NATIVE):
                places = (Path(str(node.value)), file.parent / str(node.value))
                found.update(
                    {self._place(str(e)): _digest_of(e) for e in places if os.path.isfile(e)}
                )
        return found, code

    def _place(self, path: str) -> str:
        for base, prefix in ((self._home, _HOME), (Path.cwd(), "")):
            if base and Path(path).is_relative_to(base):
                return prefix + Path(path).relative_to(base).as_posix()
        return path


def changed(inputs: Mapping[str, str], component: Component) -> list[str]:
    """The places that no longer hold what they did."""
    home, found = _home(component), []
    for place, digest in inputs.items():
        name = place.removeprefix(_MODULE).removeprefix(_HOME)
        if place.startswith(_MODULE):
            # One that the plugin's own code puts within reach is checked by its path.
            origin = _origin(name)
            installed = origin and reads.is_library(str(origin))
            now = _library_digest(name) if installed else _digest_of(origin) if origin else digest
        else:
            now = _digest_of(home / name if home and place.startswith(_HOME) else name)
        if now != digest:
            found.append(name)
    return found


def _digest_of(path: str | Path) -> str:
    """A sweep's runs share their inputs, and a large one is read once."""
    # A small file can be rewritten within one tick of the clock.
    if not os.path.isfile(path) or (found := os.stat(path)).st_size < 10_000_000:
        return reads.content_digest(path)
    return _large_digest(os.path.abspath(path), (found.st_size, found.st_ctime_ns, found.st_mtime))


@lru_cache(maxsize=256)
def _large_digest(path: str, stamp: tuple[float, ...]) -> str:
    return reads.content_digest(path)


def _is_input(path: str, digest: str) -> bool:
    """Not scratch files, and of the hub's cache only which commit a branch is at."""
    from huggingface_hub.constants import HF_HOME, HF_HUB_CACHE

    file = Path(path).absolute()
    if file.is_relative_to(HF_HOME) or file.is_relative_to(HF_HUB_CACHE):
        return file.parent.name == "refs"
    if file.is_relative_to(Path(__file__).parents[1]):
        return False
    gone = digest != reads.ABSENT and not (file.parent if "*" in file.name else file).exists()
    return not (gone and file.is_relative_to(tempfile.gettempdir()))


def _home(component: Component) -> Path | None:
    origin = _origin(root_module(component))
    return origin and origin.parent


def _origin(top: str) -> Path | None:
    spec = spec_of(top)
    return Path(spec.origin) if spec and spec.has_location and spec.origin else None


def _loaded_files(dotted: str) -> set[Path]:
    parts = dotted.split(".")
    modules = (sys.modules.get(".".join(parts[: end + 1])) for end in range(len(parts)))
    return {Path(file) for each in modules if (file := getattr(each, "__file__", None))}


def _library_digest(top: str) -> str | None:
    with reads.unwatched():
        spec = spec_of(top)
        return files_digest(package_files(spec)) if spec else None
