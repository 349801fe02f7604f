"""Visual Genome's boxes, in versions 1.2 and later."""

import sys
from pathlib import Path
from typing import Any

from .objects import Annotated, Mender, reading
from .sources import present

_PARTS = ("VG_100K", "VG_100K_2")


def is_genome(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("objects.json", "image_data.json", *_PARTS))


def read_genome(folder: Path, attributes: bool) -> tuple[list[Annotated], list[str]]:
    """The photos in the order of their ids, and notes."""
    with reading(present(folder / "image_data.json")) as content:
        facts = {
            each["image_id"]: ((each["width"], each["height"]), each["coco_id"]) for each in content
        }
    described = _attributes(present(folder / "attributes.json")) if attributes else {}
    file, mender, photos = present(folder / "objects.json"), Mender(), []
    present(folder / _PARTS[0])

    def entry(found: dict[str, Any]) -> tuple[str, list[Any], list[str]]:
        ids = [found["object_id"], *found.get("merged_object_ids", ())]
        words = {word for id in ids for word in described.get(id, ())}
        return _word(next(iter(found["names"]), "")), [found[key] for key in "xywh"], sorted(words)

    with reading(file) as content:
        for each in sorted(content, key=lambda image: image["image_id"]):
            size, coco_id = facts[each["image_id"]]
            first, second = (folder / part / f"{each['image_id']}.jpg" for part in _PARTS)
            things = mender.things(size, map(entry, each["objects"]))
            photo = second if second.is_file() else first
            photos.append(Annotated(photo, size, things, None if coco_id is None else str(coco_id)))
    return photos, mender.notes(file)


def _attributes(file: Path) -> dict[int, list[str]]:
    with reading(file) as content:
        return {
            each["object_id"]: [*filter(None, map(_word, each["attributes"]))]
            for image in content
            for each in image["attributes"]
            if each.get("attributes")
        }


def _word(text: str) -> str:
    return sys.intern(" ".join(text.lower().split()))
