"""Finding a dataset's files, locally or on the Hugging Face hub, and the split of each."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from .errors import InputError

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

    The hub names files SPLIT-00000-of-00004. People write pets_train, or train/0.
    """
    shard = _SHARD.fullmatch(file.stem)
    if shard and is_split_name(re.split(r"[\W_]", shard["stem"])[0]):
        return shard["stem"]
    if words := [word for word in re.split(r"[\W_]", file.stem) if is_split_name(word)]:
        return "_".join(words)
    if is_split_name(folder := re.sub(r"^partial-|-\d+$", "", file.parent.name)):
        return folder
    return shard["stem"] if shard else None
