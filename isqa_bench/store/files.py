"""Writing files so that a reader finds the old content or the new, never a part."""

import json
import logging
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import IsqaError

log = logging.getLogger(__name__)

_QUIET_SECONDS = 3


class Unwritable(IsqaError):
    """The disk's fault, such as its being full, and no plugin's."""


def files_under(folder: Path) -> Iterator[Path]:
    """At any depth and through links, but never round a loop of them."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        above = {each.resolve() for each in (Path(parent), *Path(parent).parents)}
        folders[:] = [each for each in folders if Path(parent, each).resolve() not in above]
        yield from (Path(parent, name) for name in names)


def file_names(ids: Iterable[str]) -> dict[str, str]:
    """A name for each id, which is valid and distinct on file systems that ignore case too."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for place, id in enumerate(dict.fromkeys(ids)):
        name = re.sub(r"[^\w-]", "-", id, flags=re.ASCII)[-80:]
        while name.lower() in taken:
            name += f"-{place}"
        names[id] = name
        taken.add(name.lower())
    return names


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
