"""Where each file of the full data sets is published."""

from pathlib import Path

from isqa_bench import InputError

SHARD = "hf://datasets/lmms-lab-encoder/VQAv2/data/validation-00000-of-00068.parquet"

_VQA = "https://visualqa.org/download.html"
_COCO = "https://cocodataset.org/#download"
_GENOME = "https://homes.cs.washington.edu/~ranjay/visualgenome/api.html"

_SOURCES = {
    "v2_OpenEnded_*": f"the split's VQA v2 questions from {_VQA}",
    "v2_mscoco_*": f"the split's VQA v2 annotations from {_VQA}",
    "instances_*": f"annotations_trainval2014.zip from {_COCO}",
    "*201[45]": f"{{name}}.zip from {_COCO}",
    "VG_100K": f"images.zip and images2.zip from {_GENOME}",
    "glove*": "glove.6B.zip from https://nlp.stanford.edu/projects/glove/",
    "*.json": f"{{name}}.zip from {_GENOME}",
}


def present(path: Path, official: str | None = None) -> Path:
    """The path, if it exists. `official` is its published name, where that may be another."""
    if not path.exists():
        raise InputError(f"{path} is missing. {advice(path, official)}")
    return path


def advice(path: Path, official: str | None = None) -> str:
    name = Path(official or path.name)
    what = next((text for glob, text in _SOURCES.items() if name.match(glob)), "it")
    return f"Download {what.format(name=name)}, and unpack it in {path.parent}."
