"""The suite that `--suite referential` opens."""

from isqa_bench import InputError, Source

from .folder import PhotoFolder
from .generated import Generated


def open_pictures(source: Source, unseen_by: str | None, raw: bool) -> Generated | PhotoFolder:
    if source.data is not None:
        return PhotoFolder(source.data, source.split, source.seed, unseen_by, raw)
    if unseen_by:
        raise InputError("suite.unseen_by is for a folder of photos, which --data gives.")
    return Generated(source.split, source.seed)
