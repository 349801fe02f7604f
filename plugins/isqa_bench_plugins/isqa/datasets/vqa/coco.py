"""Boxes in COCO's format: COCO's own, and those that labelling tools export."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from isqa_bench import InputError
from isqa_bench.kit import NoSplit, content_digests, is_split_name

from . import TRAINING_SPLITS
from .coco_format import CocoFile, Id, Photo, misread_boxes, read_coco_file
from .nouns import noun
from .objects import Annotated, Mender, Thing, are_crosswise, orientation_and_size
from .sources import advice, present

_NAMES = ("instances*.json", "*.coco.json", "labels.json", "result.json", "annotations.json")
_TO_PLAY = ("val2017", "val2014")
_PROBES = 20  # photos, by which their folder is told


@dataclass(frozen=True)
class BoxOptions:
    """The settings that decide what a file leaves open. `prefix` starts their keys in `--set`."""

    box_frame: str | None = None
    unlabelled: str = "skip"
    prefix: str = ""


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
    for file in () if found else data.glob("annotations/*.json"):
        if is_split_name(file.stem):
            found[file.stem].append(file)
    if not found:
        raise InputError(
            f"{data}: holds no instances_SPLIT.json. Give your own file of boxes as --data, or "
            f"COCO's. {advice(data / 'instances_val2014.json')}"
        )
    preferred = TRAINING_SPLITS if training else _TO_PLAY
    usual = [*found] if len(found) == 1 else [each for each in preferred if each in found]
    chosen = split or next(iter(usual), "")
    if chosen not in found:
        raise NoSplit.among(data, split, found)
    if others := found[chosen][1:]:
        raise InputError(f"{found[chosen][0]} or {others[0]} may be meant. Give one as --data.")
    return found[chosen][0], chosen


def _box_files(folder: Path, below: str = "") -> list[Path]:
    return sorted({each for name in _NAMES for each in folder.glob(below + name)})


def _split_of(file: Path) -> str | None:
    return file.stem.partition("instances_")[2] or None


def read_coco(
    folder: Path, split: str, options: BoxOptions | None = None
) -> tuple[list[Annotated], list[str]]:
    """Read the boxes of a folder in the official layout."""
    return read_instances(present(instances_file(folder, split)), options, present(folder / split))


def read_instances(
    file: Path, options: BoxOptions | None = None, images: Path | None = None
) -> tuple[list[Annotated], list[str]]:
    """Return the photos in the order of their ids, and notes for the user.

    A crowd has no box, nor has an object whose box is empty, but the photo keeps their kinds.
    """
    parsed, options = read_coco_file(file), options or BoxOptions()
    if not (official := parsed.is_official(file)) and (fault := misread_boxes(parsed)):
        raise InputError(f"{file}: {fault}.")
    names = {each.id: str(each.name).strip() for each in parsed.categories}
    kinds, by_photo = names if official else _merged(parsed, names), defaultdict(list)
    for annotation in parsed.annotations:
        by_photo[annotation.image_id].append(annotation)
    listed = sorted(parsed.images, key=lambda photo: (isinstance(photo.id, str), photo.id))
    paths = _paths(file, [photo.file_name for photo in listed], images)
    mender, photos = Mender(), []
    for photo, path in zip(listed, paths, strict=True):
        annotations, size = by_photo[photo.id], (photo.width, photo.height)
        if not (annotations or official or options.unlabelled == "empty"):
            continue
        upright = options.box_frame == "upright"
        if annotations and not official:
            size, upright = _frame(file, photo, path, options)
        things, crowds = list[Thing](), set[str]()
        for each in annotations:
            box = kinds[each.category_id], each.box, ()
            kept = () if each.iscrowd else mender.things(size, [box])
            things += kept
            if not kept:
                crowds.add(kinds[each.category_id])
        photos.append(Annotated(path, size, (*things,), str(photo.id), frozenset(crowds), upright))
    notes = mender.notes(file)
    if crowded := sum(bool(each.iscrowd) for each in parsed.annotations):
        notes.append(f"{crowded:,} annotations have iscrowd 1, so nothing is asked about them.")
    if unlabelled := len(listed) - len(photos):
        notes.append(
            f"{unlabelled:,} photos have no label, and are left out. If they truly show none of "
            f"the classes, give --set {options.prefix}unlabelled=empty."
        )
    return photos if official else _without_copies(file, photos), notes


def _merged(parsed: CocoFile, names: Mapping[Id, str]) -> dict[Id, str]:
    """Give one name to the categories that a question would call alike, such as car and Cars."""
    used, spellings = {each.category_id for each in parsed.annotations}, dict[str, str]()
    for name in sorted(names[id] for id in used):
        spellings.setdefault(noun(name).key, name)
    return {id: spellings[noun(names[id]).key] for id in used}


def _frame(
    file: Path, photo: Photo, path: Path, options: BoxOptions
) -> tuple[tuple[float, float], bool]:
    """Return the size of the picture on which the boxes were drawn, and whether it was upright."""
    size = photo.width, photo.height
    try:
        orientation, stored = orientation_and_size(path)
    except Exception:  # a photo that does not open is named, if it is to be played
        return size, False
    turns, crosswise = orientation > 4, are_crosswise(size, stored)
    if turns and crosswise:
        return size, True
    swapped = crosswise and math.isclose(size[0] / size[1], stored[1] / stored[0], rel_tol=0.02)
    if not options.box_frame and (swapped or orientation > 1):
        cause = f"has the EXIF orientation {orientation}"
        if swapped:
            cause = f"is {stored[0]} by {stored[1]}, and is listed as {size[0]:g} by {size[1]:g}"
        raise InputError(
            f"{file}: the image {photo.id!r}, {path.name}, {cause}, so its boxes can be read in "
            f"two ways. Give --set {options.prefix}box_frame=upright if they were drawn on the "
            "photo as a viewer shows it, as in CVAT and Label Studio, or box_frame=stored."
        )
    upright = options.box_frame == "upright"
    return size[::-1] if swapped or (turns and upright) else size, upright


def _without_copies(file: Path, photos: Sequence[Annotated]) -> list[Annotated]:
    """Keep a photo that is listed or saved twice once, if its labels agree."""
    contents, kept = content_digests({photo.file for photo in photos}), dict[object, Annotated]()
    for photo in photos:
        first = kept.setdefault(contents.get(photo.file, photo.file), photo)
        if ({*first.things}, first.crowds) != ({*photo.things}, photo.crowds):
            raise InputError(
                f"{file}: the images {first.coco_id} and {photo.coco_id} are one photo, "
                f"{photo.file.name}, with different boxes. Keep one of them."
            )
    return [*kept.values()]


def _paths(file: Path, names: Sequence[str], images: Path | None) -> list[Path]:
    """Find the photos in the place that has most of them, among those where tools put them.

    A name may be a path on the machine that labelled the photos, of which only the end is of use.
    """
    split = _split_of(file) or file.stem
    homes = (
        [file.parent.parent, file.parent] if file.parent.name == "annotations" else [file.parent]
    )
    inside = (split, f"images/{split}", "images", "data", "")
    places = [images] if images else [home / each for home in homes for each in inside]
    whole = [name.replace("\\", "/") for name in names]
    ends = [name.rpartition("/")[2] for name in whole]

    def found(option: tuple[Path, list[str]]) -> int:
        place, spelled = option
        probes = spelled[:: max(1, len(spelled) // _PROBES)]
        return sum(os.path.isfile(place / each) for each in probes)

    place, spelled = max(((e, form) for form in (whole, ends) for e in places), key=found)
    return [place / name for name in spelled]
