"""Boxes in COCO's format: COCO's own, and those that labelling tools export."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from isqa_bench import InputError

from . import TRAINING_SPLITS
from .objects import Annotated, Mender, reading
from .sources import advice, present
from .splits import NoSplit, no_split

_NAMES = ("instances*.json", "*.coco.json", "labels.json", "result.json", "annotations.json")
_TO_PLAY = ("val2017", "val2014")
_PROBES = 20  # photos, by which their folder is told


def instances_file(folder: Path, split: str) -> Path:
    """Where COCO's archive unpacks it, or else beside the questions."""
    unpacked = folder / "annotations" / f"instances_{split}.json"
    return unpacked if unpacked.is_file() else folder / unpacked.name


def find_instances(
    data: Path, split: str | None, training: bool = False
) -> tuple[Path, str | None]:
    """The file that `data` is or holds, and the split that it is of, if its name says."""
    if data.is_file():
        if split not in (None, _split_of(data)):
            raise NoSplit(f"{data}: this file is the data, so give no --split {split}.")
        return data, _split_of(data)
    found: dict[str | None, list[Path]] = defaultdict(list)
    for file in (e for place in (data / "annotations", data) for e in _box_files(place)):
        found[_split_of(file)].append(file)
    for file in () if found else _box_files(data, "*/"):  # a folder for each split
        found[file.parent.name].append(file)
    if not found:
        raise InputError(
            f"{data}: holds no instances_SPLIT.json. Give your own file of boxes as --data, or "
            f"COCO's. {advice(data / 'instances_val2014.json')}"
        )
    preferred = TRAINING_SPLITS if training else _TO_PLAY
    usual = [*found] if len(found) == 1 else [each for each in preferred if each in found]
    chosen = split or next(iter(usual), "")
    if chosen not in found:
        raise no_split(data, split, found)
    if others := found[chosen][1:]:
        raise InputError(f"{found[chosen][0]} or {others[0]} may be meant. Give one as --data.")
    return found[chosen][0], chosen


def _box_files(folder: Path, below: str = "") -> list[Path]:
    return sorted({each for name in _NAMES for each in folder.glob(below + name)})


def _split_of(file: Path) -> str | None:
    return file.stem.partition("instances_")[2] or None


def read_coco(folder: Path, split: str) -> tuple[list[Annotated], list[str]]:
    """Of a folder in the official layout."""
    return read_instances(present(instances_file(folder, split)), present(folder / split))


def read_instances(file: Path, images: Path | None = None) -> tuple[list[Annotated], list[str]]:
    """The photos in the order of their ids, and notes. A crowd has no box, but its kind is kept."""
    mender = Mender()
    with reading(file) as content:
        kinds = {each["id"]: str(each["name"]).strip() for each in content["categories"]}
        boxes, crowds = defaultdict(list), defaultdict(set)
        for each in content["annotations"]:
            if each.get("iscrowd"):
                crowds[each["image_id"]].add(kinds[each["category_id"]])
            else:
                boxes[each["image_id"]].append((kinds[each["category_id"]], each["bbox"], ()))
        listed = sorted(content["images"], key=lambda image: image["id"])
        if len(ids := {each["id"] for each in listed}) < len(listed):
            raise ValueError("two images have the same id")
        for id in sorted((boxes.keys() | crowds.keys()) - ids):
            raise ValueError(f"an annotation has the image_id {id!r}, and no image has that id")
        names = [each["file_name"].replace("\\", "/") for each in listed]
        images = images or _folder_of(file, names[:: max(1, len(names) // _PROBES)])
        photos = []
        for each, name in zip(listed, names, strict=True):
            size, id = (each["width"], each["height"]), each["id"]
            things = mender.things(size, boxes[id])
            photos.append(Annotated(images / name, size, things, str(id), frozenset(crowds[id])))
    return photos, [mender.note(file)]


def _folder_of(file: Path, names: Sequence[str]) -> Path:
    """Of the places where COCO and the labelling tools put photos, the one with most of these."""
    split = _split_of(file) or ""
    homes = [file.parent, *[file.parent.parent] * (file.parent.name == "annotations")]
    inside = (split, f"images/{split}", "images", "data", "")
    places = [home / each for home in reversed(homes) for each in inside]
    return max(places, key=lambda place: sum(os.path.isfile(place / each) for each in names))
