"""Reading GloVe's word vectors from its published text files."""

import logging
from collections.abc import Collection
from pathlib import Path

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import InputError
from isqa_bench_plugins.isqa.datasets.formats import require_download

log = logging.getLogger(__name__)


def find_glove(config: ConfigDict) -> Path:
    """Return the file that the key `glove` names, as a path or else within the data's folder."""
    path = Path(config.glove).expanduser()
    return path if path.is_file() else require_download(Path(config.data or ".", path), "glove")


def read_glove(file: Path, words: Collection[str]) -> dict[str, Tensor]:
    """Return the words' vectors. Only their lines are parsed, since a file may have millions."""
    wanted, vectors = set(words), {}
    try:
        with file.open(encoding="utf-8-sig") as lines:
            size = len(next(lines, "").split()) - 1
            lines.seek(0)
            for number, line in enumerate(lines, start=1):
                if line.partition(" ")[0] in wanted:
                    word, *values = line.rstrip().rsplit(" ", size)  # a few words hold spaces
                    if len(values) != size or size < 2:
                        raise ValueError(f"line {number} is not a word and {max(size, 2)} numbers")
                    if word in wanted:
                        vectors[word] = torch.tensor([*map(float, values)])
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: not GloVe's text file, unpacked ({error}).") from error
    if not vectors:
        raise InputError(f"{file}: not GloVe's text file, or it has none of the questions' words.")
    log.info("GloVe has %d of the %d words.", len(vectors), len(wanted))
    return vectors
