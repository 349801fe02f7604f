"""Pretrained models, from a local folder, the hub's cache or the hub."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError, Unavailable

log = logging.getLogger("isqa_bench")

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_CHECKPOINTS = {".safetensors", ".bin", ".pt", ".pth"}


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

    A model in the cache costs no request. `setting` is the key by which a user gives a local copy.
    """
    if folder := local_copy(source):
        if folder.is_file():
            raise InputError(f"{source}: give {setting} the folder with {', '.join(files)}.")
        if missing := [file for file in files if not (folder / file).is_file()]:
            raise InputError(f"{source}: this model folder lacks {', '.join(missing)}.")
        return folder
    if folder := cached(source, files):
        return folder

    from huggingface_hub import hf_hub_download

    # This asks once, where a download goes on retrying for half a minute with no network.
    size = size_on_hub(source, files, setting)
    log.info("Downloading %s (%s) from huggingface.co.", source, megabytes(size))
    with _reaching(source, files, setting):
        paths = [hf_hub_download(source, file) for file in files]
    return _folder_of(paths[0], files[0])


def cached(repository: str, files: Sequence[str]) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(repository, file) for file in files]
    return _folder_of(str(paths[0]), files[0]) if all(isinstance(p, str) for p in paths) else None


def size_on_hub(repository: str, files: Sequence[str], setting: str) -> int:
    import huggingface_hub as hub

    timeout = hub.constants.HF_HUB_ETAG_TIMEOUT
    with _reaching(repository, files, setting):
        urls = (hub.hf_hub_url(repository, file) for file in files)
        return sum(hub.get_hf_file_metadata(url, timeout=timeout).size or 0 for url in urls)


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def _folder_of(path: str, file: str) -> Path:
    return Path(path).parents[file.count("/")]


@contextmanager
def _reaching(repository: str, files: Sequence[str], setting: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client raises its own errors, its transport's and the system's
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise Unavailable(
            f"cannot download {repository} from huggingface.co ({cause}). Run `isqa-bench fetch` "
            f"where there is a network, or copy {', '.join(files)} from it and add "
            f"--set {setting}=PATH"
        ) from error
