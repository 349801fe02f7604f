"""Errors whose message is written for the person at the command line."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

_LFS_POINTER = b"version https://git-lfs"


class IsqaError(Exception):
    """A run failed. The command line exits with 1."""


class InputError(IsqaError):
    """A command, a setting or a file is wrong. The command line exits with 2."""


class Halted(IsqaError):
    """Play was stopped on purpose, as at `--max-requests`. No agent is blamed for it."""


class Unavailable(IsqaError):
    """A pretrained model cannot be loaded. A metric that raises this is null, with the reason."""


class Skip(Exception):
    """Raised by `GameSpec.fit`, with the reason why a team cannot play under some rules."""


class NotApplicable(IsqaError):
    """A metric has no meaning for one run's episodes. It is null for that run, with the reason."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a name that does not exist, which suggests the nearest that do."""
    names = sorted(known)
    near = get_close_matches(name.lower(), names, n=3, cutoff=0.5)
    hint = f"Did you mean {' or '.join(near)}? " if near else ""
    return InputError(f"unknown {what} {name!r}. {hint}Known: {', '.join(names) or 'none'}.")


def refuse_lfs_pointer(path: str | Path) -> None:
    """Raise an InputError if a file that could not be read is only a Git LFS pointer."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise InputError(f"{path}: a Git LFS pointer, not the file itself. Run `git lfs pull`.")


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether an exception means that a device ran out of memory.

    torch has an exception class for this on a GPU. On the CPU, only the message tells.
    """
    torch = sys.modules.get("torch")
    on_cpu = isinstance(error, RuntimeError) and "DefaultCPUAllocator" in str(error)
    return on_cpu or isinstance(error, (MemoryError, getattr(torch, "OutOfMemoryError", ())))


def describe(error: BaseException) -> str:
    """Describe any exception in one line."""
    text = " ".join(str(error).split())
    return text if isinstance(error, IsqaError) else f"{type(error).__name__}: {text}"
