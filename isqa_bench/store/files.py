"""File system helpers: atomic writes, locks, safe file names, and listing a user's data."""

import json
import logging
import os
import unicodedata
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from isqa_bench_registry.errors import IsqaError

log = logging.getLogger(__name__)

_QUIET_SECONDS = 3  # how long to wait for a lock before saying so
_SYSTEM_FILES = ("__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini", "__pycache__")
_OUTPUT_RECORDS = (".train-", ".report.")  # a folder with such a record holds no user's data


class Unwritable(IsqaError):
    """A file cannot be written, as when the disk is full. No plugin is blamed for this."""


def write_atomically(path: Path, content: bytes, private: bool = False) -> None:
    """Write a file so that a reader finds the old content or the new, and never a part."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(0o600 if private else 0o666)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_json(path: Path, value: object, indent: int | None = 1) -> None:
    """Write JSON atomically. An object that JSON cannot hold is written as its repr."""
    write_atomically(path, (json.dumps(value, indent=indent, default=repr) + "\n").encode())


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an OSError inside the block into an `Unwritable` that names the path."""
    try:
        yield
    except OSError as error:
        raise Unwritable(
            f"{path}: cannot be written ({error.strerror or error}). What was saved is kept, and "
            "the same command carries on."
        ) from error


@contextmanager
def locking(folder: Path, timeout: float = -1) -> Iterator[None]:
    """Lock a folder against other processes, waiting for ever unless there is a `timeout`.

    Only a file system with `flock` frees the lock of a process that was killed.
    """
    from filelock import FileLock

    lock = FileLock(folder / ".lock")
    advice = f"If none is running, a killed one has left {lock.lock_file}: delete that file."
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(_QUIET_SECONDS if timeout < 0 else timeout)
        except TimeoutError:
            if timeout >= 0:
                raise IsqaError(f"{folder} is in use by another process. {advice}") from None
            log.warning("Waiting for another process to finish with %s. %s", folder, advice)
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def file_names(ids: Iterable[str], only_ascii: bool = False) -> dict[str, str]:
    """Return a file name for each id that is valid and distinct, even where case is ignored."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for number, id in enumerate(dict.fromkeys(ids)):
        text = id if only_ascii else unicodedata.normalize("NFC", id)
        name = "".join(char if _is_allowed(char, only_ascii) else "-" for char in text)[-80:]
        name = name.encode()[-200:].decode(errors="ignore")
        while name.lower() in taken:
            name += f"-{number}"
        names[id] = name
        taken.add(name.lower())
    return names


def _is_allowed(char: str, only_ascii: bool) -> bool:
    if char.isascii():
        return char.isalnum() or char in "_-"
    return char.isprintable() and not only_ascii


def files_under(folder: Path, enter: Callable[[Path], bool] = bool) -> Iterator[Path]:
    """Yield the files in each subfolder that `enter` accepts. Links are followed, but not loops."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        ancestors = {path.resolve() for path in (Path(parent), *Path(parent).parents)}
        below = (Path(parent, name) for name in folders)
        folders[:] = [
            path.name for path in below if path.resolve() not in ancestors and enter(path)
        ]
        yield from (Path(parent, name) for name in names)


def data_files(folder: Path) -> Iterator[Path]:
    """Yield a folder's files, except hidden ones, a system's own, and isqa-bench's output."""

    def is_visible(path: Path) -> bool:
        return not (path.name.startswith(".") or path.name in _SYSTEM_FILES)

    def is_output(path: Path) -> bool:
        records = path.glob(".*.written")
        is_run = (path / "run.json").exists() and (path / ".lock").exists()
        return is_run or any(record.name.startswith(_OUTPUT_RECORDS) for record in records)

    files = files_under(folder, lambda path: is_visible(path) and not is_output(path))
    return filter(is_visible, files)
