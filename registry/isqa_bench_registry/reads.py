"""Which files each plugin's code reads, as Python's audit events tell.

A read belongs to the source file that made it, and not to the player that was in play: code may
read a file as it is imported, or once for several players. Until a file is read again, its digest
here is of the content that the code in memory has.
"""

import hashlib
import os
import re
import sys
import sysconfig
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType

from .component import file_sha256

ABSENT = "absent"
CORE = ("isqa_bench", "isqa_bench_registry")

_ACTIONS = {
    "open": "read",
    "sqlite3.connect": "read",
    "os.listdir": "list",
    "os.scandir": "list",
    "os.rename": "write",
}
_SYSTEM = ("/dev/", "/etc/", "/proc/", "/sys/", "/usr/share/zoneinfo/")
_STANDARD = os.path.join(sysconfig.get_path("stdlib"), "")
# The hub's files are counted by their commit, and tracebacks read source for their own ends.
_NOT_FOR_PLUGINS = (
    "isqa_bench.runner",
    "isqa_bench.store",
    "isqa_bench_registry.discovery",
    "isqa_bench_registry.pretrained",
    "importlib.metadata",
    "linecache",
    "netrc",
)


@dataclass
class _Log:
    """`reads` is by source file, then by path. `imported` has the digest of each source file."""

    reads: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    imported: dict[str, str] = field(default_factory=dict)
    listed: set[tuple[str, Path]] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)
    known: tuple[str, ...] | None = None


class _Thread(threading.local):
    paused = False


_log, _thread = _Log(), _Thread()


def content_digest(path: str | Path) -> str:
    """Of a file's bytes, or of the names in a folder that a last part such as *.pt matches."""
    path = Path(path)
    with unwatched():
        try:
            if path.name.startswith("*"):
                names = sorted(each.name for each in path.parent.glob(path.name))
                return hashlib.sha256(repr(names).encode()).hexdigest()
            return file_sha256(path) if path.is_file() else ABSENT
        except OSError:
            return ABSENT


def reads_of(source: Path) -> dict[str, str]:
    """By path, which is relative where the code gave it so."""
    return dict(_log.reads.get(str(source), {}))


def digest_in_memory(source: Path) -> str:
    """Of a source file as it was imported, or else as it is."""
    return _log.imported.get(str(source)) or content_digest(source)


def note_import(source: Path) -> None:
    """A source file is about to run, and what its earlier self read is forgotten."""
    _log.reads.pop(str(source), None)
    _log.imported[str(source)] = content_digest(source)


def note_plugin(package: str) -> None:
    """An installed package is a plugin's own code, and no library."""
    _log.packages.add(package)


def is_library(path: str) -> bool:
    for folder, names in _installed(tuple(map(str, sys.path))):
        top = path.removeprefix(folder).partition(os.sep)[0]
        if path.startswith(folder) and (names is None or top in names):
            return top.removesuffix(".py") not in _log.packages
    return path.startswith((_STANDARD, "<frozen "))


@lru_cache(maxsize=8)
def _installed(search: tuple[str, ...]) -> list[tuple[str, set[str] | None]]:
    """Each folder of libraries, with what an installer put there if it may hold other things."""
    found: list[tuple[str, set[str] | None]] = []
    with unwatched():
        for folder in map(Path, map(os.path.abspath, search)):
            if folder.name in ("site-packages", "dist-packages"):
                found.append((os.path.join(folder, ""), None))
            elif records := [*folder.glob("*.dist-info/RECORD")]:
                lines = (line for each in records for line in each.read_bytes().splitlines())
                names = {os.fsdecode(re.split(b"[/,]", line)[0]) for line in lines}
                found.append((os.path.join(folder, ""), names))
    return found


@contextmanager
def watching(known: Iterable[str | Path]) -> Iterator[None]:
    """While plugins are called. Reads under the `known` paths are accounted for already."""
    before = _log.known
    _log.known = tuple(os.path.join(os.path.realpath(each), "") for each in known)
    try:
        yield
    finally:
        _log.known = before


@contextmanager
def unwatched() -> Iterator[None]:
    """For this thread alone."""
    before, _thread.paused = _thread.paused, True
    try:
        yield
    finally:
        _thread.paused = before


def _hear(event: str, arguments: tuple[object, ...]) -> None:
    if event not in _ACTIONS or _thread.paused:
        return
    given = arguments[event == "os.rename"]
    if isinstance(given := "." if given is None else given, str | bytes | os.PathLike):
        flags = arguments[2] if event == "open" and isinstance(arguments[2], int) else 0
        action = "write" if flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC) else _ACTIONS[event]
        # Such as a lost working folder, which the call itself will report.
        with unwatched(), suppress(OSError, ValueError):
            _note(os.fsdecode(given), action, sys._getframe().f_back)


def _note(given: str, action: str, frame: FrameType | None) -> None:
    whole = os.path.abspath(given)
    if frame is None or is_library(whole) or whole.startswith(_SYSTEM):
        return
    if frame.f_code.co_filename.startswith("<frozen importlib"):
        if action != "read" or not whole.endswith((".py", ".pyc")):
            return
        given = source_from_cache(whole) if "__pycache__" in whole else whole
        note_import(Path(given))
    if not (reader := _reader(frame)):
        return
    path, own = Path(given), _log.reads[reader]
    if action == "list":
        _log.listed.add((reader, path.absolute()))
    elif action == "write":  # what a plugin reads and then rewrites is its own notebook
        own.pop(str(path), None)
    elif not os.path.join(os.path.realpath(path), "").startswith(_log.known or ()):
        own[str(path)] = content_digest(path)
        # Code that lists a folder and takes the latest checkpoint depends on which are there.
        for step in (path, *path.parents[:-1]):
            if (reader, step.parent.absolute()) in _log.listed:
                pattern = step.with_name(f"*{step.suffix}")
                own[str(pattern)] = content_digest(pattern)


def _reader(frame: FrameType | None) -> str | None:
    """The innermost file of plugin code on the stack, if that is being called or imported."""
    reader = None
    while frame:
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        importing = code.co_name == "<module>" and module != "__main__"
        if module.partition(".")[0] in CORE or is_library(code.co_filename):
            # What a library reads for itself, and what the runner reads, is no player's input.
            if not reader and (importing or module.startswith(_NOT_FOR_PLUGINS)):
                return None
        elif not code.co_filename.startswith("<"):
            reader = reader or code.co_filename
            if importing or _log.known is not None:
                return reader
        frame = frame.f_back
    return None


sys.addaudithook(_hear)
