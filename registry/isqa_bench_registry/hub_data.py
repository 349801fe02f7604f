"""`--data hf://datasets/OWNER/REPO/PATH`: a Parquet file, or a folder, on the Hugging Face hub."""

import logging
import re
from pathlib import Path, PurePosixPath

from .errors import InputError, Unavailable
from .hub_requests import cause_of, download, metadata
from .pretrained import megabytes

log = logging.getLogger("isqa_bench")

_KIND = "dataset"
# A path has made one slash of the two.
_NAME = re.compile(r"hf:/datasets/([\w.-]+/[\w.-]+)(?:@([\w.-]+))?(?:/(.+))?")
_FORM = "hf://datasets/OWNER/REPO/PATH"


def data_name(data: Path) -> str:
    """What finds the same data from any folder."""
    return data.as_posix().replace("/", "//", 1) if on_hub(data) else str(data.resolve())


def local_data(data: Path, split: str | None = None) -> Path:
    """The data on this machine. Of a folder on the hub, a split that it has is fetched alone."""
    if not on_hub(data):
        if not data.exists():
            raise InputError(f"{data}: no such file or folder.")
        return data
    if not (named := _NAME.fullmatch(data.as_posix())):
        raise InputError(f"{data_name(data)}: write it as {_FORM}, or with REPO@REVISION.")
    repository, revision, path = named[1], named[2] or "main", named[3] or ""
    try:
        if path.endswith(".parquet"):
            return _file(repository, revision, path)
        return _folder(repository, revision, path, split)
    except InputError:
        raise
    except Exception as error:  # the client raises its own errors, its transport's and the system's
        raise Unavailable(
            f"cannot download {data_name(data)} ({cause_of(error)}). Check the name. With no "
            f"network, fetch {path or 'the files'} of https://huggingface.co/datasets/{repository} "
            "on another machine, and give the copy as --data."
        ) from error


def on_hub(data: Path) -> bool:
    return data.parts[:1] == ("hf:",)


def _file(repository: str, revision: str, path: str) -> Path:
    """One in the cache costs no request."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, path, revision=revision, repo_type=_KIND)
    if isinstance(found, str):
        return Path(found)
    size = metadata(repository, path, revision, _KIND).size  # which fails at once with no network
    log.info("Downloading %s (%s) from huggingface.co.", path, megabytes(size or 0))
    return download(repository, path, revision, _KIND)


def _folder(repository: str, revision: str, path: str, split: str | None) -> Path:
    """The hub is always asked, since the cache cannot tell a whole folder from part of one."""
    from huggingface_hub import HfApi, constants

    listing = HfApi().dataset_info(
        repository, revision=revision, files_metadata=True, timeout=constants.HF_HUB_ETAG_TIMEOUT
    )
    files = {e.rfilename: e.size or 0 for e in listing.siblings or ()}
    inside = [each for each in files if PurePosixPath(path) in PurePosixPath(each).parents]
    if not inside:
        raise InputError(f"{repository} has no folder {path}. Give a folder, or a .parquet file.")
    shards = [e for e in inside if e.endswith(".parquet") and split in re.split(r"[/.-]", e)]
    wanted = shards or inside
    size = megabytes(sum(files[each] for each in wanted))
    log.info(
        "Using %d file(s) of %s (%s), from the hub's cache or the hub.",
        len(wanted),
        repository,
        size,
    )
    local = [download(repository, each, listing.sha, _KIND) for each in wanted]
    return local[0].parents[len(PurePosixPath(wanted[0]).parts) - 1] / path
