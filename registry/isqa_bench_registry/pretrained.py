"""Pretrained models, from a local folder, the hub's cache or the hub.

A hub name is OWNER/NAME, or OWNER/NAME@REVISION with a commit, a tag or a branch. Without a
revision, a model that a built-in uses is at its pinned commit, and any other at `main`.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError, Unavailable
from .hub_requests import cause_of, download, metadata
from .pins import PINS

log = logging.getLogger("isqa_bench")

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(@\w[\w.-]*)?")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_CHECKPOINTS = {".safetensors", ".bin", ".pt", ".pth"}

# What `commit_of` last answered. A judge loads hours after its commit went into a key.
_promised: dict[tuple[Path, str], str] = {}


def local_copy(source: object) -> Path | None:
    """None for a hub name. A mistyped path must not pass for an absent hub."""
    path = Path(str(source)).expanduser()
    if path.exists():
        return path
    if not _HUB_NAME.fullmatch(str(source)) or path.suffix in _CHECKPOINTS:
        raise InputError(f"{source}: no such file or folder, and not a name on the hub.")
    return None


def pretrained(source: str, files: Sequence[str], setting: str) -> Path:
    """The folder that holds `files`: `source` itself, or that hub model, downloaded if need be.

    A model in the cache costs no request, and all files are of one commit, which names the folder.
    `setting` is the key by which a user gives a local copy.
    """
    if folder := local_copy(source):
        if folder.is_file():
            raise InputError(f"{source}: give {setting} the folder with {', '.join(files)}.")
        if missing := [file for file in files if not (folder / file).is_file()]:
            raise InputError(f"{source}: this model folder lacks {', '.join(missing)}.")
        return folder
    repository, revision = _parts(source)
    commit = _promised.get((_store(repository), revision)) or _resolve(source, files, setting)
    exact = f"{repository}@{commit}"
    if folder := cached(exact, files):
        return folder
    size = size_on_hub(exact, files, setting)  # which fails at once with no network
    log.info("Downloading %s (%s) from huggingface.co.", source, megabytes(size))
    with _reaching(source, files, setting):
        for file in files:
            download(repository, file, commit)
        if revision != commit:  # as the client records it, when it is given the branch
            (_store(repository) / "refs").mkdir(exist_ok=True)
            (_store(repository) / "refs" / revision).write_text(commit, encoding="ascii")
    return _store(repository) / "snapshots" / commit


def commit_of(source: str, files: Sequence[str]) -> str | None:
    """The commit that `pretrained` will load: the pinned one, the cached one, or else the hub's.

    None for a local path, and where it cannot be had.
    """
    if Path(str(source)).expanduser().exists() or not _HUB_NAME.fullmatch(str(source)):
        return None
    repository, revision = _parts(source)
    if _COMMIT.fullmatch(revision):
        return revision
    try:
        commit = _promised[_store(repository), revision] = _resolve(source, files, "")
    except Unavailable:
        return None
    return commit


def cached(source: str, files: Sequence[str]) -> Path | None:
    """The cache's folder for a hub name, if it holds all the files."""
    repository, revision = _parts(source)
    ref = _store(repository) / "refs" / revision
    commit = ref.read_text(encoding="ascii").strip() if ref.is_file() else revision
    folder = _store(repository) / "snapshots" / commit
    return folder if commit and _holds(folder, files) else None


def size_on_hub(source: str, files: Sequence[str], setting: str) -> int:
    repository, revision = _parts(source)
    with _reaching(source, files, setting):
        return sum(metadata(repository, file, revision).size or 0 for file in files)


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def _parts(source: str) -> tuple[str, str]:
    repository, _, revision = source.partition("@")
    return repository, revision or PINS.get(repository, "main")


def _store(repository: str) -> Path:
    """The model's folder in the cache, whose layout the hub's client documents."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")


def _holds(folder: Path, files: Sequence[str]) -> bool:
    return all((folder / file).is_file() for file in files)


def _resolve(source: str, files: Sequence[str], setting: str) -> str:
    repository, revision = _parts(source)
    if _COMMIT.fullmatch(revision):
        return revision
    if folder := cached(source, files):
        return folder.name
    try:
        with _reaching(source, files, setting):
            return str(metadata(repository, files[0], revision).commit_hash)
    except Unavailable:
        # Any program that fetches one file of a later commit moves the cache's `main` to it.
        whole = [each for each in _store(repository).glob("snapshots/*") if _holds(each, files)]
        if "@" in source or not whole:
            raise
    commit = max(whole, key=lambda each: each.stat().st_mtime).name
    log.warning("The hub cannot give %s, so its cached commit %s is used.", source, commit[:12])
    return commit


@contextmanager
def _reaching(source: str, files: Sequence[str], setting: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client raises its own errors, its transport's and the system's
        raise Unavailable(
            f"cannot download {source} from huggingface.co ({cause_of(error)}). Run `isqa-bench "
            f"fetch` where there is a network, or copy {', '.join(files)} from it and add "
            f"--set {setting}=PATH"
        ) from error
