"""COCO's boxes."""

from collections import defaultdict
from pathlib import Path

from .objects import Annotated, Mender, reading
from .sources import present


def instances_file(folder: Path, split: str) -> Path:
    """Where COCO's archive unpacks it, or else beside the questions."""
    unpacked = folder / "annotations" / f"instances_{split}.json"
    return unpacked if unpacked.is_file() else folder / unpacked.name


def read_coco(folder: Path, split: str) -> tuple[list[Annotated], list[str]]:
    """The photos in the order of their ids, and notes. Boxes about crowds are left out."""
    file, mender = present(instances_file(folder, split)), Mender()
    images = present(folder / split)
    with reading(file) as content:
        kinds = {each["id"]: str(each["name"]) for each in content["categories"]}
        boxes = defaultdict(list)
        for each in content["annotations"]:
            if not each.get("iscrowd"):
                boxes[each["image_id"]].append((kinds[each["category_id"]], each["bbox"], ()))
        photos = []
        for each in sorted(content["images"], key=lambda image: image["id"]):
            size = each["width"], each["height"]
            things = mender.things(size, boxes[each["id"]])
            photos.append(Annotated(images / each["file_name"], size, things, str(each["id"])))
    return photos, [mender.note(file)]
