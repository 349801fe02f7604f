"""The suite that `--suite referential` opens."""

from isqa_bench import InputError, Source

from .folder import PhotoFolder
from .generated import Generated


def open_pictures(source: Source) -> Generated | PhotoFolder:
    if source.data is None:
        return Generated(source.split, source.seed)
    if source.split:
        raise InputError(
            f"a folder of photos has no --split: give --data {source.data / source.split}."
        )
    return PhotoFolder(source.data, source.seed)
