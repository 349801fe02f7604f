"""Read the boxes and attributes of Visual Genome, versions 1.2 and later."""

import sys
from pathlib import Path

from . import require_download
from .boxes import AnnotatedPhoto, BoxClipper, open_json

_IMAGE_FOLDERS = ("VG_100K", "VG_100K_2")


def is_genome(folder: Path) -> bool:
    """Return whether a folder has any of Visual Genome's files."""
    names = ("objects.json", "image_data.json", *_IMAGE_FOLDERS)
    return any((folder / name).exists() for name in names)


def read_genome(folder: Path, attributes: bool) -> tuple[list[AnnotatedPhoto], list[str]]:
    """Return the photos in the order of their ids, and notes for the user."""
    with open_json(require_download(folder / "image_data.json")) as images:
        metadata = {
            image["image_id"]: ((image["width"], image["height"]), image["coco_id"])
            for image in images
        }
    attributes_by_id = _read_attributes(folder / "attributes.json") if attributes else {}
    file = require_download(folder / "objects.json")
    require_download(folder / _IMAGE_FOLDERS[0])

    clipper, photos = BoxClipper(), []
    with open_json(file) as images:
        for image in sorted(images, key=lambda image: image["image_id"]):
            size, coco_id = metadata[image["image_id"]]
            if not min(size) > 0:
                raise ValueError(f"a photo's size is {size}")
            things = []
            for entry in image["objects"]:
                ids = [entry["object_id"], *entry.get("merged_object_ids", ())]
                words = sorted({word for id in ids for word in attributes_by_id.get(id, ())})
                kind = _normalise(next(iter(entry["names"]), ""))
                if thing := clipper.clip(size, kind, [entry[key] for key in "xywh"], words):
                    things.append(thing)
            coco_id = None if coco_id is None else str(coco_id)
            path = _image_file(folder, image["image_id"])
            photos.append(AnnotatedPhoto(path, size, tuple(things), coco_id))
    return photos, clipper.notes(file)


def _image_file(folder: Path, image_id: int) -> Path:
    first, second = (folder / name / f"{image_id}.jpg" for name in _IMAGE_FOLDERS)
    return second if second.is_file() else first


def _read_attributes(file: Path) -> dict[int, list[str]]:
    """Return the attributes of each object, by its id."""
    with open_json(require_download(file)) as images:
        return {
            entry["object_id"]: list(filter(None, map(_normalise, entry["attributes"])))
            for image in images
            for entry in image["attributes"]
            if entry.get("attributes")
        }


def _normalise(text: str) -> str:
    return sys.intern(" ".join(text.lower().split()))
