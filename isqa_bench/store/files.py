"""Writing files so that a reader finds the old content or the new, never a part."""

import json
import logging
import os
import unicodedata
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import IsqaError

log = logging.getLogger(__name__)

_QUIET_SECONDS = 3
_SYSTEM_FILES = ("__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini", "__pycache__")
_WRITERS = (".train-", ".report.")  # the records of commands whose folders hold no one's data


class Unwritable(IsqaError):
    """The disk's fault, such as its being full, and no plugin's."""


def files_under(folder: Path, enter: Callable[[Path], bool] = bool) -> Iterator[Path]:
    """Yield the files in each subfolder that `enter` accepts. Links are followed, but no loop."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        above = {each.resolve() for each in (Path(parent), *Path(parent).parents)}
        below = (Path(parent, name) for name in folders)
        folders[:] = [each.name for each in below if each.resolve() not in above and enter(each)]
        yield from (Path(parent, name) for name in names)


def data_files(folder: Path) -> Iterator[Path]:
    """Yield a folder's files, without hidden ones, a system's own, or isqa-bench's output."""

    def is_data(path: Path) -> bool:
        return not (path.name.startswith(".") or path.name in _SYSTEM_FILES)

    def is_output(path: Path) -> bool:
        records = path.glob(".*.written")
        is_run = (path / "run.json").exists() and (path / ".lock").exists()
        return is_run or any(each.name.startswith(_WRITERS) for each in records)

    for path in files_under(folder, lambda each: is_data(each) and not is_output(each)):
        if is_data(path):
            yield path


def file_names(ids: Iterable[str], only_ascii: bool = False) -> dict[str, str]:
    """Return a name for each id that is valid and distinct, also where case is ignored."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for place, id in enumerate(dict.fromkeys(ids)):
        letters = id if only_ascii else unicodedata.normalize("NFC", id)
        name = "".join(each if _may_stay(each, only_ascii) else "-" for each in letters)[-80:]
        name = name.encode()[-200:].decode(errors="ignore")
        while name.lower() in taken:
            name += f"-{place}"
        names[id] = name
        taken.add(name.lower())
    return names


def _may_stay(letter: str, only_ascii: bool) -> bool:
    if letter.isascii():
        return letter.isalnum() or letter in "_-"
    return letter.isprintable() and not only_ascii


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unwritable(
            f"{path}: cannot be written ({error.strerror or error}). What was saved is kept, and "
            "the same command carries on."
        ) from error


@contextmanager
def locking(folder: Path, timeout: float = -1) -> Iterator[None]:
    """One process at a time. Only a file system with `flock` frees a killed one's lock."""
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


def write_atomically(path: Path, content: bytes, private: bool = False) -> None:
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


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    write_atomically(path, (json.dumps(value, indent=indent, default=repr) + "\n").encode())
