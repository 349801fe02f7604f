"""Requests to the Hugging Face hub that outlast a hub that is there, but busy."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from huggingface_hub import HfFileMetadata

_BUSY = {408, 429, 500, 502, 503, 504}
# By name, since the transport that raises them depends on the client's version.
_CUT_OFF = {"ReadError", "ReadTimeout", "RemoteProtocolError"}
_WAITS = (1, 2, 4, 8, 8)  # seconds, as in the client


def metadata(repository: str, file: str, revision: str, kind: str = "model") -> "HfFileMetadata":
    """With no network this fails at once, where a download goes on retrying for half a minute."""
    import huggingface_hub as hub

    url = hub.hf_hub_url(repository, file, revision=revision, repo_type=kind)
    timeout = hub.constants.HF_HUB_ETAG_TIMEOUT
    try:
        return hub.get_hf_file_metadata(url, timeout=timeout)
    except Exception as error:
        if not _is_passing(error):
            raise
    return hub.get_hf_file_metadata(url, timeout=timeout, retry_on_errors=True)


def download(repository: str, file: str, revision: str | None, kind: str = "model") -> Path:
    """The file in the cache. The client alone gives up at the first 503 for a file's content."""
    from huggingface_hub import hf_hub_download

    for wait in _WAITS:
        try:
            return Path(hf_hub_download(repository, file, revision=revision, repo_type=kind))
        except Exception as error:
            if not _is_passing(error):
                raise
        time.sleep(wait)
    return Path(hf_hub_download(repository, file, revision=revision, repo_type=kind))


def cause_of(error: Exception) -> str:
    name, status = getattr(error, "strerror", None) or type(error).__name__, _status(error)
    return f"{name}, status {status}" if status else name


def _is_passing(error: Exception) -> bool:
    return _status(error) in _BUSY or type(error).__name__ in _CUT_OFF


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)
