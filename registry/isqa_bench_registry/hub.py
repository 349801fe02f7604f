"""Requests to the Hugging Face hub that are retried while the hub is busy, but not when offline."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from huggingface_hub import HfFileMetadata

_BUSY_STATUSES = {408, 429, 500, 502, 503, 504}
# These are matched by name, since the HTTP library depends on the version of huggingface_hub.
_CUT_OFF_ERRORS = {"ReadError", "ReadTimeout", "RemoteProtocolError"}
_RETRY_SECONDS = (1, 2, 4, 8, 8)  # as in huggingface_hub


def metadata(repository: str, file: str, revision: str, kind: str = "model") -> "HfFileMetadata":
    """Return a file's size and commit.

    With no network this fails at once, whereas a download retries for half a minute.
    """
    import huggingface_hub as hub

    url = hub.hf_hub_url(repository, file, revision=revision, repo_type=kind)
    timeout = hub.constants.HF_HUB_ETAG_TIMEOUT
    try:
        return hub.get_hf_file_metadata(url, timeout=timeout)
    except Exception as error:
        if not _is_transient(error):
            raise
    return hub.get_hf_file_metadata(url, timeout=timeout, retry_on_errors=True)


def download(repository: str, file: str, revision: str | None, kind: str = "model") -> Path:
    """Download a file into the hub's cache, and return its path there.

    `hf_hub_download` and `snapshot_download` give up at the first 503 for a file's content.
    """
    from huggingface_hub import hf_hub_download

    for seconds in _RETRY_SECONDS:
        try:
            return Path(hf_hub_download(repository, file, revision=revision, repo_type=kind))
        except Exception as error:
            if not _is_transient(error):
                raise
        time.sleep(seconds)
    return Path(hf_hub_download(repository, file, revision=revision, repo_type=kind))


def cached_file(repository: str, file: str, revision: str, kind: str = "model") -> Path | None:
    """Return a file's path in the hub's cache, if it is there. This makes no request."""
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, file, revision=revision, repo_type=kind)
    return Path(path) if isinstance(path, str) else None


def snapshot_of(path: Path, file: str) -> Path:
    """Return the cache's folder for one commit, given where one file of that commit is."""
    return path.parents[file.count("/")]


def cause_of(error: Exception) -> str:
    """Describe a failed request in a few words."""
    name, status = getattr(error, "strerror", None) or type(error).__name__, _status(error)
    return f"{name}, status {status}" if status else name


def megabytes(size: int) -> str:
    """Format a number of bytes for a message."""
    return f"{size / 1e6:,.1f} MB"


def _is_transient(error: Exception) -> bool:
    return _status(error) in _BUSY_STATUSES or type(error).__name__ in _CUT_OFF_ERRORS


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)
