"""A folder of photos. A subfolder is a class, and a folder of those is a group."""

import hashlib
import os
import unicodedata
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from PIL.Image import Image

from isqa_bench import InputError
from isqa_bench.kit import load_image, photo_files

from ..game.pictures import SIZE, Picture

_NAMED = 10  # unreadable photos


class PhotoFolder:
    """Its order is a seeded shuffle, which does not depend on where the folder lies."""

    limit = None  # all are played

    def __init__(self, folder: Path, seed: int) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: give a folder of photos, not a file.")
        self._files = {_name(each.relative_to(folder)): each for each in photo_files(folder)}
        if not self._files:
            raise InputError(f"{folder}: holds no photos.")
        order = sorted(self._files, key=lambda e: hashlib.sha256(f"{seed}/{e}".encode()).digest())
        self._pictures = [Picture(name, _above(name), _above(_above(name))) for name in order]

    @cached_property
    def digest(self) -> str:
        names = sorted(self._files)
        with ThreadPoolExecutor() as threads:
            contents = threads.map(_content, map(self._files.__getitem__, names))
            lines = (f"{name} {each}" for name, each in zip(names, contents, strict=True))
            return hashlib.sha256("\n".join(lines).encode()).hexdigest()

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


def _content(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError:  # `verify` names it, if it is to be played
        return "unreadable"
