"""Readers of the file formats of photo datasets, and where each official file is published.

`coco`, `genome` and `vqa` each read one dataset's files, and `parquet` reads the Hugging Face hub's
layout. Declarations import this module, so it imports no reader.
"""

from pathlib import Path
from typing import Literal

from isqa_bench import InputError

TRAINING_SPLITS = ("train2014", "train2017", "train")

# The parameters of every suite and recipe that reads a file of boxes, and their types.
BOX_SETTINGS = {"box_frame": None, "unlabelled": "skip"}
BOX_TYPES: dict[str, object] = {
    "box_frame": Literal["stored", "upright"] | None,
    "unlabelled": Literal["skip", "empty"],
}

_VQA = "https://visualqa.org/download.html"
_COCO = "https://cocodataset.org/#download"
_GENOME = "https://homes.cs.washington.edu/~ranjay/visualgenome/api.html"

# The first pattern that matches a missing file's name says what to download.
_DOWNLOADS = {
    "v2_OpenEnded_*": f"the split's VQA v2 questions from {_VQA}",
    "v2_mscoco_*": f"the split's VQA v2 annotations from {_VQA}",
    "instances_*": f"annotations_trainval2014.zip from {_COCO}",
    "*201[45]": f"{{name}}.zip from {_COCO}",
    "VG_100K": f"images.zip and images2.zip from {_GENOME}",
    "glove*": "glove.6B.zip from https://nlp.stanford.edu/projects/glove/",
    "*.json": f"{{name}}.zip from {_GENOME}",
}


def require_download(path: Path, official: str | None = None) -> Path:
    """Return the path if it exists, and otherwise raise an error that says where to download it.

    `official` is the file's published name, if the user may have given it another.
    """
    if not path.exists():
        raise InputError(f"{path} is missing. {download_advice(path, official)}")
    return path


def download_advice(path: Path, official: str | None = None) -> str:
    """Return a sentence that says where a dataset's file is published and where it belongs."""
    name = Path(official or path.name)
    download = next((text for pattern, text in _DOWNLOADS.items() if name.match(pattern)), "it")
    return f"Download {download.format(name=name)}, and unpack it in {path.parent}."
