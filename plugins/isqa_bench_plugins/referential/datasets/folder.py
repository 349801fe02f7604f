"""A folder of photos as a suite. A photo's folder is its class, and the folder above its group."""

import hashlib
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path, PurePosixPath

from PIL.Image import Image

from isqa_bench import InputError
from isqa_bench.kit import (
    NoSplit,
    content_digests,
    is_split_name,
    load_image,
    photo_files,
    photo_fingerprints,
    photos_seen_by,
)
from isqa_bench.referential import SIZE, Picture, Rules

_MAX_ERRORS_SHOWN = 10
_MIN_GALLERIES = 10  # that a significance test needs
_DEFAULT_SPLITS = ("test", "val", "dev", "eval", "train")  # prefixes of names, by preference

_Splits = Mapping[str | None, dict[str, Path]]  # each split's files by name; None is no split


class PhotoFolder:
    """One split of a folder, in a seeded order that does not depend on where the folder is.

    Identical files count once, and a training split drops those that another split has. With
    `raw`, every file counts and no folder is taken for a split.
    """

    limit = None  # by default every photo is played

    def __init__(
        self, folder: Path, split: str | None, seed: int, unseen_by: str | None, raw: bool
    ) -> None:
        files = _find_photos(folder)
        splits: _Splits = {None: files} if raw else _by_split(files)
        self.split = _choose_split(folder, split, splits)
        self._files = splits[self.split]
        self._digests = content_digests(self._files.values())
        self.notes: list[str] = []
        if self.split and (outside := splits.get(None)):
            self.notes.append(
                f"{len(outside):,} photos are in no split's folder, and are left out."
            )
        if not raw:
            self._drop_duplicates(_held_out_files(splits, self.split))
        if seen := photos_seen_by(unseen_by):
            self._drop_seen(seen)
        self._pictures = _shuffled_pictures(self._files, seed)
        self.flags = _default_flags(len(self._pictures), always_shrink=bool(unseen_by))

    @cached_property
    def digest(self) -> str:
        """A hash of the photos' names and contents. `verify` reports the unreadable ones."""
        hashes = {file: digest.hex() for file, digest in self._digests.items()}
        lines = (
            f"{name} {hashes.get(file, 'unreadable')}" for name, file in sorted(self._files.items())
        )
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()

    def fingerprints(self, picture: Picture) -> set[bytes]:
        """Return the hashes by which a photo is recognised in a model's training data."""
        return self._fingerprints(self._files[picture.id])

    def samples(self, limit: int | None) -> list[Picture]:
        return self._pictures[:limit]

    def image(self, picture: Picture) -> Image:
        return load_image(self._files[picture.id], SIZE)

    def verify(self, pictures: Sequence[Picture], load: Callable[[Picture], object]) -> None:
        """Load these photos with `load`, which caches them, and report all failures at once."""

        def read_error(picture: Picture) -> str | None:
            try:
                load(picture)
            except InputError as error:
                return str(error)
            return None

        with ThreadPoolExecutor() as threads:
            errors = sorted(filter(None, threads.map(read_error, pictures)))
        if errors:
            raise InputError(
                f"{len(errors)} photo(s) cannot be read. Fix or move them. "
                + " ".join(errors[:_MAX_ERRORS_SHOWN])
            )

    def _fingerprints(self, file: Path) -> set[bytes]:
        digest = self._digests.get(file)
        return photo_fingerprints(digest, file.name) if digest else set()

    def _drop_duplicates(self, held_out: Iterable[Path]) -> None:
        """Drop each file that has the content of an earlier file or of a held-out one."""
        taken: set[bytes | Path] = set(content_digests(held_out).values())
        kept = {}
        for name, file in sorted(self._files.items()):
            if (content := self._digests.get(file, file)) not in taken:
                taken.add(content)
                kept[name] = file
        if copies := len(self._files) - len(kept):
            self.notes.append(f"{copies:,} files are copies of other photos, and are left out.")
        self._files = kept

    def _drop_seen(self, seen: Collection[bytes]) -> None:
        self._files = {
            name: file
            for name, file in self._files.items()
            if not any(fingerprint in seen for fingerprint in self._fingerprints(file))
        }


def _find_photos(folder: Path) -> dict[str, Path]:
    """Return a folder's photos by their relative names, which are the same on every system."""
    if not folder.is_dir():
        raise InputError(f"{folder}: give a folder of photos, not a file.")
    files = {}
    for file in photo_files(folder):
        name = os.fsencode(file.relative_to(folder).as_posix()).decode(errors="backslashreplace")
        files[unicodedata.normalize("NFC", name)] = file
    if not files:
        raise InputError(f"{folder}: holds no photos.")
    return files


def _by_split(files: Mapping[str, Path]) -> _Splits:
    """Sort the files into splits, under their names without the split's folder.

    A folder such as `train` is a split only beside another split, since it may be a class.
    """
    siblings: dict[str, set[str]] = defaultdict(set)
    for folder in {parent for name in files for parent in PurePosixPath(name).parents}:
        if is_split_name(folder.name):
            siblings[str(folder.parent)].add(folder.name)
    splits: dict[str | None, dict[str, Path]] = defaultdict(dict)
    for name, file in files.items():
        path, split = PurePosixPath(name), None
        for folder in reversed(path.parents):
            if is_split_name(folder.name) and len(siblings[str(folder.parent)]) > 1:
                path, split = folder.parent / path.relative_to(folder), folder.name.lower()
                break
        splits[split][str(path)] = file
    return dict(splits)


def _choose_split(folder: Path, requested: str | None, splits: _Splits) -> str | None:
    names = sorted(filter(None, splits))
    if not requested:
        preferred = (name for start in _DEFAULT_SPLITS for name in names if name.startswith(start))
        return next(preferred, None)
    if not names:
        raise NoSplit(f"{folder}: has no --split, since it has no folders such as train and test.")
    if requested.lower() not in names:
        raise NoSplit.among(folder, requested, names)
    return requested.lower()


def _held_out_files(splits: _Splits, chosen: str | None) -> list[Path]:
    """Return the files of the evaluation splits if the chosen split is for training."""
    if not (chosen or "").startswith("train"):
        return []
    held_out = (files for name, files in splits.items() if name and not name.startswith("train"))
    return [file for files in held_out for file in files.values()]


def _shuffled_pictures(names: Iterable[str], seed: int) -> list[Picture]:
    pictures = []
    for name in sorted(names, key=lambda name: hashlib.sha256(f"{seed}/{name}".encode()).digest()):
        label = name.rpartition("/")[0]
        pictures.append(Picture(name, label, label.rpartition("/")[0]))
    return pictures


def _default_flags(photos: int, always_shrink: bool) -> dict[str, int]:
    """Return a smaller default for `--candidates` if that gives a small folder enough galleries.

    With `always_shrink` it is lowered even if the galleries would still be too few.
    """
    candidates = max(2, photos // _MIN_GALLERIES)
    if candidates < Rules.candidates and (always_shrink or photos >= 2 * _MIN_GALLERIES):
        return {"candidates": candidates}
    return {}
