"""A file in COCO's format, validated so that every error names the entry and the field."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, PositiveFloat, ValidationError

from isqa_bench import InputError

from .objects import Box, reading

Id = int | str

_OFFICIAL_FILE = re.compile(r"instances_(train|val)20\d\d\.json")
_OFFICIAL_PHOTO = re.compile(r"(COCO_[a-z]+20\d\d_)?\d{12}\.jpg")
_OFFICIAL_SITE = re.compile(r"(cocodataset|mscoco)\.org")

# The other forms in which tools write a box's four numbers, each as a function to its corners.
_OTHER_FORMS: dict[str, Callable[..., Box]] = {
    "two corners": lambda left, top, right, bottom: (left, top, right, bottom),
    "a centre and a size": lambda x, y, w, h: (x - w / 2, y - h / 2, x + w / 2, y + h / 2),
}
_OTHER_FORMAT = "not a JSON object with images and annotations. Export the labels in COCO's format."
_FEWEST_PERCENTAGES = 20  # fewer boxes might all lie in the corners of their photos by chance
_ODD_SHARE = 0.1  # of the boxes that may contradict COCO's form, where all fit another
_SLACK = 0.02  # of a photo's side, by which a box that is drawn by hand may leave it


class _Entry(BaseModel, allow_inf_nan=False, coerce_numbers_to_str=True):
    pass


class Category(_Entry):
    id: Id
    name: str | None  # which only a category that is used must have


class Photo(_Entry):
    id: Id
    file_name: str
    width: PositiveFloat
    height: PositiveFloat


class _Attributes(_Entry):
    rotation: float | None = None  # in degrees about the box's centre, as CVAT writes it


class Annotation(_Entry):
    image_id: Id
    category_id: Id
    bbox: Annotated[list[float], Field(min_length=4, max_length=4)]
    area: float | None = None
    iscrowd: bool | None = False
    attributes: _Attributes | list[object] | None = None

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The left, top, width and height of the upright box that encloses it."""
        left, top, width, height = self.bbox
        if not (degrees := getattr(self.attributes, "rotation", None)):
            return left, top, width, height
        cos, sin = (abs(each(math.radians(degrees))) for each in (math.cos, math.sin))
        across, down = width * cos + height * sin, width * sin + height * cos
        return left + (width - across) / 2, top + (height - down) / 2, across, down


class CocoFile(_Entry):
    info: object = None
    images: list[Photo]
    annotations: list[Annotation]
    categories: list[Category]

    def is_official(self, file: Path) -> bool:
        """Return whether it is one of COCO's own files, or a part of one."""
        if isinstance(self.info, dict) and _OFFICIAL_SITE.search(str(self.info.get("url"))):
            return True
        named = (_OFFICIAL_PHOTO.fullmatch(each.file_name) for each in self.images)
        return bool(_OFFICIAL_FILE.fullmatch(file.name)) and all(named)


def read_coco_file(file: Path) -> CocoFile:
    with reading(file) as content:
        try:
            parsed = CocoFile.model_validate(content)
        except ValidationError as error:
            first = error.errors(include_url=False)[0]
            place = "".join(f"[{e}]" if isinstance(e, int) else f".{e}" for e in first["loc"][:3])
            given = "" if first["type"] == "missing" else f" It is {repr(first['input'])[:40]}."
            cause = f"{place[1:]}: {first['msg']}.{given}" if place else _OTHER_FORMAT
            raise InputError(f"{file}: {cause}") from error
    if fault := _broken_reference(parsed):
        raise InputError(f"{file}: {fault}.")
    return parsed


def _broken_reference(parsed: CocoFile) -> str | None:
    photos: set[Id] = set()
    for number, photo in enumerate(parsed.images):
        if photo.id in photos:
            return f"images[{number}].id: two images have the same id, {photo.id!r}"
        photos.add(photo.id)
    names: dict[Id, str | None] = {}
    for number, category in enumerate(parsed.categories):
        if names.setdefault(category.id, category.name) != category.name:
            return f"categories[{number}].id: two categories have the same id, {category.id!r}"
    for number, each in enumerate(parsed.annotations):
        if each.image_id not in photos:
            return f"annotations[{number}].image_id is {each.image_id!r}, and no image has that id"
        if each.category_id not in names:
            field = f"annotations[{number}].category_id"
            return f"{field} is {each.category_id!r}, and no category has that id"
    used = {each.category_id for each in parsed.annotations}
    for number, category in enumerate(parsed.categories):
        if category.id in used and not any(map(str.isalnum, category.name or "")):
            return f"categories[{number}].name is {category.name!r}, by which no question can ask"
    return None


def misread_boxes(parsed: CocoFile) -> str | None:
    """Say why a labelling tool's boxes cannot be objects' left, top, width and height in pixels."""
    boxes = parsed.annotations
    sizes = {photo.id: (photo.width, photo.height) for photo in parsed.images}
    wanted = "COCO's bbox is the left, top, width and height, in pixels"
    for number, each in enumerate(boxes):
        if min(each.bbox[2:]) < 0:
            return f"annotations[{number}].bbox is {each.bbox}, with a negative size. {wanted}"
    if boxes and all(each.iscrowd for each in boxes):
        return (
            "every annotation has iscrowd 1, as CVAT gives its masks, and nothing is asked about "
            "a crowd. If each is one object, set iscrowd to 0"
        )
    if boxes and all(max(each.bbox) <= 1.01 for each in boxes):
        return f"every bbox is from 0 to 1, such as annotations[0].bbox, {boxes[0].bbox}. {wanted}"
    in_large_photos = [each for each in boxes if min(sizes[each.image_id]) >= 300]
    in_a_corner = all(
        _fits((x, y, x + w, y + h), (100, 100)) for x, y, w, h in (e.bbox for e in boxes)
    )
    if in_a_corner and len(in_large_photos) >= _FEWEST_PERCENTAGES:
        return (
            f"every bbox is from 0 to 100, such as annotations[0].bbox, {boxes[0].bbox}. {wanted}"
        )

    for form, corners_of in _OTHER_FORMS.items():
        if not all(_fits(corners_of(*each.bbox), sizes[each.image_id]) for each in boxes):
            continue
        odd = [
            n for n, e in enumerate(boxes) if _contradicts_coco(e, sizes[e.image_id], corners_of)
        ]
        if len(odd) > _ODD_SHARE * len(boxes):
            return (
                f"its boxes read as {form}, such as annotations[{odd[0]}].bbox, "
                f"{boxes[odd[0]].bbox}. {wanted}"
            )
    return None


def _fits(corners: Box, size: tuple[float, float]) -> bool:
    """Return whether a box lies on its photo, whichever way up that is."""
    left, top, right, bottom = corners
    return any(
        -_SLACK * width <= left <= right <= (1 + _SLACK) * width
        and -_SLACK * height <= top <= bottom <= (1 + _SLACK) * height
        for width, height in (size, size[::-1])
    )


def _contradicts_coco(
    annotation: Annotation, size: tuple[float, float], corners_of: Callable[..., Box]
) -> bool:
    """Return whether, read as COCO's, it leaves its photo or has only the other form's area."""
    x, y, width, height = annotation.bbox
    left, top, right, bottom = corners_of(*annotation.bbox)
    area, other = annotation.area or 0, (right - left) * (bottom - top)
    has_other_area = math.isclose(area, other, rel_tol=1e-3) and area < 0.99 * width * height
    return has_other_area or not _fits((x, y, x + width, y + height), size)
