"""`--data hf://datasets/OWNER/REPO/PATH`: a Parquet file, or a folder, on the Hugging Face hub."""

import glob
import logging
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from .errors import InputError, Unavailable
from .hub_requests import cause_of, download, metadata
from .pretrained import megabytes
from .splits import NoSplit, split_of

log = logging.getLogger("isqa_bench")

_KIND = "dataset"
_FORM = "hf://datasets/OWNER/REPO/PATH"


def data_name(data: Path) -> str:
    """What finds the same data from any folder."""
    return data.as_posix().replace("/", "//", 1) if on_hub(data) else str(data.resolve())


def local_data(data: Path, split: str | None = None, usual: Sequence[str] = ()) -> Path:
    """Return the data's path on this machine, which may be a pattern such as train-*.parquet.

    Of a folder of Parquet files on the hub, only one split is fetched: `split`, or else the first
    of the `usual` ones that it has.
    """
    if not on_hub(data):
        if not (data.exists() or parquet_matches(data)):
            raise InputError(f"{data}: no such file or folder.")
        return data
    repository, revision, path = _parsed(data_name(data))
    try:
        if path.endswith(".parquet") and "*" not in path:
            return _file(repository, revision, path)
        return _files(repository, revision, path, split, usual)
    except InputError:
        raise
    except Exception as error:  # the client raises its own errors, its transport's and the system's
        raise Unavailable(
            f"cannot download {data_name(data)} ({cause_of(error)}). Check the name. With no "
            f"network, fetch {path or 'the files'} of https://huggingface.co/datasets/{repository} "
            "on another machine, and give the copy as --data."
        ) from error


def parquet_matches(pattern: Path) -> list[Path]:
    """Return the Parquet files that a path with * in it stands for."""
    matches = map(Path, glob.glob(str(pattern), recursive=True)) if "*" in str(pattern) else ()
    return sorted(each for each in matches if each.suffix == ".parquet")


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


def _files(
    repository: str, revision: str, path: str, split: str | None, usual: Sequence[str]
) -> Path:
    """The hub is always asked, since the cache cannot tell a whole folder from part of one."""
    from huggingface_hub import HfApi, constants

    listing = HfApi().dataset_info(
        repository, revision=revision, files_metadata=True, timeout=constants.HF_HUB_ETAG_TIMEOUT
    )
    sizes = {PurePosixPath(each.rfilename): each.size or 0 for each in listing.siblings or ()}
    if "*" in path:
        inside = [each for each in sizes if each.suffix == ".parquet" and _matches(each, path)]
    else:
        inside = [each for each in sizes if PurePosixPath(path) in each.parents]
    if not inside:
        raise InputError(
            f"{repository} has no folder {path}, and no Parquet file that matches it. Give a "
            "folder, a .parquet file, or a pattern such as data/test-*.parquet."
        )
    wanted = _of_one_split(f"{repository}/{path}", inside, split, usual)
    size = megabytes(sum(sizes[each] for each in wanted))
    log.info(
        "Using %d file(s) of %s (%s), from the hub's cache or the hub.",
        *(len(wanted), repository, size),
    )
    local = [download(repository, str(each), listing.sha, _KIND) for each in wanted]
    return local[0].parents[len(wanted[0].parts) - 1] / path


def _of_one_split(
    name: str, files: list[PurePosixPath], split: str | None, usual: Sequence[str]
) -> list[PurePosixPath]:
    """Return the files to fetch, or refuse a split that is not there before anything is fetched."""
    splits = {each: split_of(each) for each in files if each.suffix == ".parquet"}
    present = set(splits.values())
    if not any(present) or (len(present) == 1 and not split):
        return files
    if (chosen := split or next((each for each in usual if each in present), "")) not in present:
        raise NoSplit.among(name, split, present)
    return [file for file in splits if splits[file] == chosen]


def _parsed(name: str) -> tuple[str, str, str]:
    """Return the repository, the revision and the path."""
    from huggingface_hub import parse_hf_uri

    with suppress(ValueError):
        if (uri := parse_hf_uri(name)).type == _KIND:
            return uri.id, uri.revision or "main", uri.path_in_repo
    raise InputError(f"{name}: write it as {_FORM}, or with REPO@REVISION.")


def _matches(file: PurePosixPath, pattern: str) -> bool:
    """In a pattern, **/ may stand for no folder at all."""
    return fnmatchcase(str(file), pattern.replace("**/", "*"))
