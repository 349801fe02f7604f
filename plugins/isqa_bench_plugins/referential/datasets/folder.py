"""A folder of photos. A subfolder is a class, and a folder of those is a group."""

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

_NAMED = 10  # unreadable photos
_FEWEST_GALLERIES = 10  # that a verdict takes
_SCORED_SPLITS = ("test", "val", "dev", "eval", "train")  # how their names start, by preference


class PhotoFolder:
    """One split of the folder, in a seeded order that does not depend on where the folder lies.

    Identical files count once, and a training split lacks those that another split has. With
    `raw`, every file is a photo of its own and every subfolder a class.
    """

    limit = None  # all are played

    def __init__(
        self, folder: Path, split: str | None, seed: int, unseen_by: str | None, raw: bool
    ) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: give a folder of photos, not a file.")
        files = {_name(each.relative_to(folder)): each for each in photo_files(folder)}
        if not files:
            raise InputError(f"{folder}: holds no photos.")
        self.notes: list[str] = []
        splits: Mapping[str | None, dict[str, Path]] = {None: files} if raw else _by_split(files)
        self.split = _choose_split(folder, split, splits)
        self._files = splits[self.split]
        if self.split and (outside := splits.get(None)):
            self.notes.append(
                f"{len(outside):,} photos are in no split's folder, and are left out."
            )
        self._contents = content_digests(self._files.values())
        if not raw:
            held_out = (e for e in splits if e and not e.startswith("train"))
            is_training = (self.split or "").startswith("train")
            self._drop_copies(file for e in held_out if is_training for file in splits[e].values())
        if seen := photos_seen_by(unseen_by):
            self._files = {k: e for k, e in self._files.items() if not seen & self._fingerprints(e)}
        order = sorted(self._files, key=lambda e: hashlib.sha256(f"{seed}/{e}".encode()).digest())
        self._pictures = [Picture(name, _above(name), _above(_above(name))) for name in order]
        self.flags: dict[str, int] = {}
        candidates = max(2, len(order) // _FEWEST_GALLERIES)
        if candidates < Rules.candidates and (unseen_by or len(order) >= 2 * _FEWEST_GALLERIES):
            self.flags["candidates"] = candidates

    def _drop_copies(self, held_out: Iterable[Path]) -> None:
        taken: set[bytes | Path] = {*content_digests(held_out).values()}
        kept = {}
        for name, file in sorted(self._files.items()):
            if (content := self._contents.get(file, file)) not in taken:
                taken.add(content)
                kept[name] = file
        if copies := len(self._files) - len(kept):
            self.notes.append(f"{copies:,} files are copies of other photos, and are left out.")
        self._files = kept

    @cached_property
    def digest(self) -> str:
        """A photo that cannot be read is named by `verify`, if it is to be played."""
        contents = {file: content.hex() for file, content in self._contents.items()}
        lines = (f"{k} {contents.get(e, 'unreadable')}" for k, e in sorted(self._files.items()))
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()

    def fingerprints(self, picture: Picture) -> set[bytes]:
        return self._fingerprints(self._files[picture.id])

    def _fingerprints(self, file: Path) -> set[bytes]:
        content = self._contents.get(file)
        return photo_fingerprints(content, file.name) if content else set()

    def samples(self, limit: int | None) -> list[Picture]:
        return self._pictures[:limit]

    def image(self, picture: Picture) -> Image:
        return load_image(self._files[picture.id], SIZE)

    def verify(self, pictures: Sequence[Picture], load: Callable[[Picture], object]) -> None:
        """Names the unreadable ones together. `load` keeps the others for play."""

        def fault(picture: Picture) -> str | None:
            try:
                load(picture)
            except InputError as error:
                return str(error)
            return None

        with ThreadPoolExecutor() as threads:
            faults = sorted(filter(None, threads.map(fault, pictures)))
        if faults:
            raise InputError(
                f"{len(faults)} photo(s) cannot be read. Mend or move them. "
                + " ".join(faults[:_NAMED])
            )


def _name(path: Path) -> str:
    """The same on every system."""
    return unicodedata.normalize(
        "NFC", os.fsencode(path.as_posix()).decode(errors="backslashreplace")
    )


def _above(name: str) -> str:
    return name.rpartition("/")[0]


def _by_split(files: Mapping[str, Path]) -> dict[str | None, dict[str, Path]]:
    """Sort the files into splits, under their names without the split's folder.

    A folder such as `train` is a split only beside another split, since it may be a class.
    """
    siblings: dict[str, set[str]] = defaultdict(set)
    for folder in {each for name in files for each in PurePosixPath(name).parents}:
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


def _choose_split(folder: Path, asked: str | None, present: Collection[str | None]) -> str | None:
    named = sorted(filter(None, present))
    if asked and not named:
        raise NoSplit(f"{folder}: has no --split, since it has no folders such as train and test.")
    if asked and asked.lower() not in named:
        raise NoSplit.among(folder, asked, named)
    usual = (each for start in _SCORED_SPLITS for each in named if each.startswith(start))
    return asked.lower() if asked else next(usual, None)
