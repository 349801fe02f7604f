"""Finding a dataset's files, locally or on the Hugging Face hub, and the split of each."""

import glob
import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePath, PurePosixPath

from .errors import InputError, Unavailable
from .hub import cached_file, cause_of, download, megabytes, metadata, snapshot_of

log = logging.getLogger("isqa_bench")


_SHARD = re.compile(r"(?P<stem>.+?)-\d+-of-\d+.*")
_SPLIT = re.compile(r"(train(ing)?|val(id(ation)?)?|dev|eval|test(ing)?)(20\d\d)?", re.IGNORECASE)


class NoSplit(InputError, LookupError):
    """The data lacks a split. It is a LookupError, so that a training can try another split."""

    @classmethod
    def among(cls, data: object, asked: str | None, present: Iterable[str | None]) -> "NoSplit":
        """Return the error for a missing or ambiguous split, which lists those present."""
        known = " or ".join(sorted(filter(None, present)))
        cause = f"has no split {asked}" if asked else "has several splits"
        return cls(f"{data}: {cause}. Give {f'--split {known}' if known else 'no --split'}.")


def is_split_name(name: str) -> bool:
    """Return whether a name is a usual one for a split, such as "train" or "val2014"."""
    return bool(_SPLIT.fullmatch(name))


def split_of(file: PurePath) -> str | None:
    """Return the split of a table's file, by its own name or else by that of its folder.

    It understands names such as SPLIT-00000-of-00004, pets_train and train/0.
    """
    shard = _SHARD.fullmatch(file.stem)
    if shard and is_split_name(re.split(r"[\W_]", shard["stem"])[0]):
        return shard["stem"]
    if words := [word for word in re.split(r"[\W_]", file.stem) if is_split_name(word)]:
        return "_".join(words)
    if is_split_name(folder := re.sub(r"^partial-|-\d+$", "", file.parent.name)):
        return folder
    return shard["stem"] if shard else None


def on_hub(data: Path) -> bool:
    """Return whether a value of `--data` names a dataset on the Hugging Face hub."""
    return data.parts[:1] == ("hf:",)


def data_name(data: Path) -> str:
    """Return a name for the data that does not depend on the working directory."""
    return data.as_posix().replace("/", "//", 1) if on_hub(data) else str(data.resolve())


def local_data(data: Path, split: str | None = None, preferred: Sequence[str] = ()) -> Path:
    """Return the data's path on this machine, which may be a pattern such as train-*.parquet.

    Data on the hub is downloaded first. From a folder of Parquet files only one split is
    downloaded: `split`, or else the first of the `preferred` ones that the folder has.
    """
    if not on_hub(data):
        if not (data.exists() or parquet_matches(data)):
            raise InputError(f"{data}: no such file or folder.")
        return data
    repository, revision, path = _parse_uri(data_name(data))
    try:
        if path.endswith(".parquet") and "*" not in path:
            return _download_file(repository, revision, path)
        return _download_folder(repository, revision, path, split, preferred)
    except InputError:
        raise
    except Exception as error:  # from huggingface_hub, its HTTP library or the system
        raise Unavailable(
            f"cannot download {data_name(data)} ({cause_of(error)}). Check the name. With no "
            f"network, fetch {path or 'the files'} of https://huggingface.co/datasets/{repository} "
            "on another machine, and give the copy as --data."
        ) from error


def parquet_matches(pattern: Path) -> list[Path]:
    """Return the Parquet files that match a path with * in it."""
    matches = map(Path, glob.glob(str(pattern), recursive=True)) if "*" in str(pattern) else ()
    return sorted(path for path in matches if path.suffix == ".parquet")


def _parse_uri(name: str) -> tuple[str, str, str]:
    """Return the repository, the revision and the path."""
    from huggingface_hub import parse_hf_uri

    with suppress(ValueError):
        if (uri := parse_hf_uri(name)).type == "dataset":
            return uri.id, uri.revision or "main", uri.path_in_repo
    raise InputError(f"{name}: write it as hf://datasets/OWNER/REPO/PATH, or with REPO@REVISION.")


def _download_file(repository: str, revision: str, path: str) -> Path:
    if cached := cached_file(repository, path, revision, "dataset"):
        return cached
    size = metadata(repository, path, revision, "dataset").size  # fails at once when offline
    log.info("Downloading %s (%s) from huggingface.co.", path, megabytes(size or 0))
    return download(repository, path, revision, "dataset")


def _download_folder(
    repository: str, revision: str, path: str, split: str | None, preferred: Sequence[str]
) -> Path:
    """Download a folder or a pattern. Only the hub can say whether the cache has all of it."""
    from huggingface_hub import HfApi, constants

    listing = HfApi().dataset_info(
        repository, revision=revision, files_metadata=True, timeout=constants.HF_HUB_ETAG_TIMEOUT
    )
    sizes = {PurePosixPath(file.rfilename): file.size or 0 for file in listing.siblings or ()}
    inside = [file for file in sizes if _is_selected(file, path)]
    if not inside:
        raise InputError(
            f"{repository} has no folder {path}, and no Parquet file that matches it. Give a "
            "folder, a .parquet file, or a pattern such as data/test-*.parquet."
        )
    files = _files_of_split(f"{repository}/{path}", inside, split, preferred)
    size = megabytes(sum(sizes[file] for file in files))
    log.info(
        "Using %d file(s) of %s (%s), from the hub's cache or the hub.",
        *(len(files), repository, size),
    )
    local = [download(repository, str(file), listing.sha, "dataset") for file in files]
    return snapshot_of(local[0], str(files[0])) / path


def _is_selected(file: PurePosixPath, path: str) -> bool:
    if "*" not in path:
        return PurePosixPath(path) in file.parents
    # In a pattern, **/ may stand for no folder at all.
    return file.suffix == ".parquet" and fnmatchcase(str(file), path.replace("**/", "*"))


def _files_of_split(
    name: str, files: list[PurePosixPath], split: str | None, preferred: Sequence[str]
) -> list[PurePosixPath]:
    """Return the files to download, or raise NoSplit before anything is downloaded."""
    splits = {file: split_of(file) for file in files if file.suffix == ".parquet"}
    present = set(splits.values())
    if not any(present) or (len(present) == 1 and not split):
        return files
    chosen = split or next((candidate for candidate in preferred if candidate in present), "")
    if chosen not in present:
        raise NoSplit.among(name, split, present)
    return [file for file in splits if splits[file] == chosen]
