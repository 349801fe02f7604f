"""Find and read boxes in COCO's format: COCO's own files, and labelling tools' exports."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from isqa_bench import InputError
from isqa_bench.kit import NoSplit, content_digests, is_split_name

from ..nouns import noun
from . import TRAINING_SPLITS, download_advice, require_download
from .boxes import AnnotatedPhoto, BoxClipper, Size, Thing, is_transposed, orientation_and_size
from .coco_schema import Annotation, CocoFile, Id, ImageEntry, box_format_error, read_coco_file

_FILE_PATTERNS = (
    "instances*.json",
    "*.coco.json",
    "labels.json",
    "result.json",
    "annotations.json",
)
_EVALUATION_SPLITS = ("val2017", "val2014")
_PROBED_PHOTOS = 20  # how many photos are looked for, to find their folder


@dataclass(frozen=True)
class BoxOptions:
    """The settings that decide what a file leaves open. `prefix` starts their keys in `--set`."""

    box_frame: str | None = None
    unlabelled: str = "skip"
    prefix: str = ""


def instances_file(folder: Path, split: str) -> Path:
    """Return a split's file in `annotations/`, where COCO's archive puts it, or in the folder."""
    unpacked = folder / "annotations" / f"instances_{split}.json"
    return unpacked if unpacked.is_file() else folder / unpacked.name


def find_instances(
    data: Path, split: str | None, training: bool = False
) -> tuple[Path, str | None]:
    """Return the file of boxes that `data` is or holds, and its split if a name gives it."""
    if data.is_file():
        if split not in (None, _split_of(data)):
            raise NoSplit(f"{data}: this file is the data, so give no --split {split}.")
        return data, _split_of(data)
    by_split = _files_by_split(data)
    if not by_split:
        raise InputError(
            f"{data}: holds no instances_SPLIT.json. Give your own file of boxes as --data, or "
            f"COCO's. {download_advice(data / 'instances_val2014.json')}"
        )
    preferred = TRAINING_SPLITS if training else _EVALUATION_SPLITS
    defaults = by_split if len(by_split) == 1 else [name for name in preferred if name in by_split]
    chosen = split or next(iter(defaults), "")
    if chosen not in by_split:
        raise NoSplit.among(data, split, by_split)
    file, *others = by_split[chosen]
    if others:
        raise InputError(f"{file} or {others[0]} may be meant. Give one as --data.")
    return file, chosen


def _files_by_split(folder: Path) -> dict[str | None, list[Path]]:
    """Return the files of boxes in a folder, in the first of three layouts that has any."""
    by_split: dict[str | None, list[Path]] = defaultdict(list)
    for file in [*_box_files(folder / "annotations"), *_box_files(folder)]:
        by_split[_split_of(file)].append(file)
    if not by_split:
        for file in _box_files(folder, "*/"):  # a folder for each split
            by_split[file.parent.name].append(file)
    if not by_split:
        for file in folder.glob("annotations/*.json"):
            if is_split_name(file.stem):
                by_split[file.stem].append(file)
    return by_split


def _box_files(folder: Path, subfolder: str = "") -> list[Path]:
    return sorted({file for name in _FILE_PATTERNS for file in folder.glob(subfolder + name)})


def _split_of(file: Path) -> str | None:
    return file.stem.partition("instances_")[2] or None


def read_coco(
    folder: Path, split: str, options: BoxOptions | None = None
) -> tuple[list[AnnotatedPhoto], list[str]]:
    """Read the boxes of a folder in the official layout, as `read_instances` does."""
    file = require_download(instances_file(folder, split))
    return read_instances(file, options, require_download(folder / split))


def read_instances(
    file: Path, options: BoxOptions | None = None, images: Path | None = None
) -> tuple[list[AnnotatedPhoto], list[str]]:
    """Return a file's photos in the order of their ids, and notes for the user.

    `images` is the photos' folder, which is otherwise searched for. A labelling tool's export is
    checked for common mistakes, and COCO's own files are trusted.
    """
    coco, options = read_coco_file(file), options or BoxOptions()
    official = coco.is_official(file)
    if not official and (error := box_format_error(coco)):
        raise InputError(f"{file}: {error}.")
    class_names = _class_names(coco, merge_spellings=not official)
    by_image = defaultdict(list)
    for annotation in coco.annotations:
        by_image[annotation.image_id].append(annotation)
    entries = sorted(coco.images, key=lambda entry: (isinstance(entry.id, str), entry.id))
    paths = _locate_photos(file, [entry.file_name for entry in entries], images)
    keeps_unlabelled = official or options.unlabelled == "empty"

    clipper, photos = BoxClipper(), []
    for entry, path in zip(entries, paths, strict=True):
        annotations = by_image[entry.id]
        if not (annotations or keeps_unlabelled):
            continue
        size, upright = (entry.width, entry.height), options.box_frame == "upright"
        if annotations and not official:
            size, upright = _box_frame(file, entry, path, options)
        things, crowds = _things_and_crowds(annotations, class_names, size, clipper)
        photos.append(AnnotatedPhoto(path, size, things, str(entry.id), crowds, upright))
    notes = [*clipper.notes(file), *_omission_notes(coco, len(photos), options)]
    return photos if official else _without_duplicates(file, photos), notes


def _class_names(coco: CocoFile, merge_spellings: bool) -> dict[Id, str]:
    """Return each category's name. Merging gives one name to categories such as car and Cars."""
    names = {category.id: str(category.name).strip() for category in coco.categories}
    if not merge_spellings:
        return names
    used = {annotation.category_id for annotation in coco.annotations}
    spellings: dict[str, str] = {}
    for name in sorted(names[id] for id in used):
        spellings.setdefault(noun(name).key, name)
    return {id: spellings[noun(names[id]).key] for id in used}


def _things_and_crowds(
    annotations: Sequence[Annotation], names: Mapping[Id, str], size: Size, clipper: BoxClipper
) -> tuple[tuple[Thing, ...], frozenset[str]]:
    """Return a photo's objects, and the classes of its crowds and of its dropped boxes."""
    things, crowds = [], set()
    for annotation in annotations:
        kind = names[annotation.category_id]
        if not annotation.iscrowd and (thing := clipper.clip(size, kind, annotation.box)):
            things.append(thing)
        else:
            crowds.add(kind)
    return tuple(things), frozenset(crowds)


def _omission_notes(coco: CocoFile, photos_kept: int, options: BoxOptions) -> list[str]:
    notes = []
    if crowds := sum(bool(annotation.iscrowd) for annotation in coco.annotations):
        notes.append(f"{crowds:,} annotations have iscrowd 1, so nothing is asked about them.")
    if unlabelled := len(coco.images) - photos_kept:
        notes.append(
            f"{unlabelled:,} photos have no label, and are left out. If they truly show none of "
            f"the classes, give --set {options.prefix}unlabelled=empty."
        )
    return notes


def _box_frame(file: Path, entry: ImageEntry, path: Path, options: BoxOptions) -> tuple[Size, bool]:
    """Return the size of the picture on which the boxes were drawn, and whether it was upright."""
    size = entry.width, entry.height
    try:
        orientation, stored = orientation_and_size(path)
    except Exception:  # the suite reports a photo that does not open, if it is to be played
        return size, False
    is_rotated, transposed = orientation > 4, is_transposed(size, stored)
    if is_rotated and transposed:
        return size, True
    swapped = transposed and math.isclose(size[0] / size[1], stored[1] / stored[0], rel_tol=0.02)
    if not options.box_frame and (swapped or orientation > 1):
        cause = f"has the EXIF orientation {orientation}"
        if swapped:
            cause = f"is {stored[0]} by {stored[1]}, and is listed as {size[0]:g} by {size[1]:g}"
        raise InputError(
            f"{file}: the image {entry.id!r}, {path.name}, {cause}, so its boxes can be read in "
            f"two ways. Give --set {options.prefix}box_frame=upright if they were drawn on the "
            "photo as a viewer shows it, as in CVAT and Label Studio, or box_frame=stored."
        )
    upright = options.box_frame == "upright"
    return size[::-1] if swapped or (is_rotated and upright) else size, upright


def _without_duplicates(file: Path, photos: Sequence[AnnotatedPhoto]) -> list[AnnotatedPhoto]:
    """Keep one copy of a photo that is listed or saved twice, and raise if their labels differ."""
    digests = content_digests({photo.file for photo in photos})
    kept: dict[bytes | Path, AnnotatedPhoto] = {}
    for photo in photos:
        first = kept.setdefault(digests.get(photo.file, photo.file), photo)
        if (set(first.things), first.crowds) != (set(photo.things), photo.crowds):
            raise InputError(
                f"{file}: the images {first.coco_id} and {photo.coco_id} are one photo, "
                f"{photo.file.name}, with different boxes. Keep one of them."
            )
    return list(kept.values())


def _locate_photos(file: Path, names: Sequence[str], images: Path | None) -> list[Path]:
    """Return the photos' paths in the folder that has most of them, of those that tools use.

    A name may be a path on the machine that labelled the photos, so base names are tried too.
    """
    split = _split_of(file) or file.stem
    roots = [file.parent]
    if file.parent.name == "annotations":
        roots.insert(0, file.parent.parent)
    subfolders = (split, f"images/{split}", "images", "data", "")
    folders = [images] if images else [root / name for root in roots for name in subfolders]
    full_names = [name.replace("\\", "/") for name in names]
    base_names = [name.rpartition("/")[2] for name in full_names]

    def count_found(candidate: tuple[Path, list[str]]) -> int:
        folder, names = candidate
        probed = names[:: max(1, len(names) // _PROBED_PHOTOS)]
        return sum(os.path.isfile(folder / name) for name in probed)

    candidates = [(folder, form) for form in (full_names, base_names) for folder in folders]
    best_folder, best_names = max(candidates, key=count_found)
    return [best_folder / name for name in best_names]
