"""The schema of a COCO-format file, and checks whose errors name the entry and the field."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, PositiveFloat, ValidationError

from isqa_bench import InputError

from .boxes import Box, Size, open_json

Id = int | str
ToCorners = Callable[[float, float, float, float], Box]

_OFFICIAL_FILE = re.compile(r"instances_(train|val)20\d\d\.json")
_OFFICIAL_PHOTO = re.compile(r"(COCO_[a-z]+20\d\d_)?\d{12}\.jpg")
_OFFICIAL_SITE = re.compile(r"(cocodataset|mscoco)\.org")

# The other conventions in which tools write a box's four numbers.
_OTHER_CONVENTIONS: dict[str, ToCorners] = {
    "two corners": lambda left, top, right, bottom: (left, top, right, bottom),
    "a centre and a size": lambda x, y, w, h: (x - w / 2, y - h / 2, x + w / 2, y + h / 2),
}
_NOT_COCO = "not a JSON object with images and annotations. Export the labels in COCO's format."
_MIN_PERCENT_BOXES = 20  # fewer boxes might all lie in their photos' first 100 pixels by chance
_MAX_CONTRADICTING = 0.1  # the share of boxes that may contradict COCO's convention
_SLACK = 0.02  # the share of a photo's side by which a hand-drawn box may stick out


class _Entry(BaseModel, allow_inf_nan=False, coerce_numbers_to_str=True):
    """The validation settings of every part of the file."""


class Category(_Entry):
    """An entry of `categories`. Only a category that is used must have a name."""

    id: Id
    name: str | None


class ImageEntry(_Entry):
    """An entry of `images`."""

    id: Id
    file_name: str
    width: PositiveFloat
    height: PositiveFloat


class _Attributes(_Entry):
    rotation: float | None = None  # in degrees about the box's centre, as CVAT writes it


class Annotation(_Entry):
    """An entry of `annotations`."""

    image_id: Id
    category_id: Id
    bbox: Annotated[list[float], Field(min_length=4, max_length=4)]
    area: float | None = None
    iscrowd: bool | None = False
    attributes: _Attributes | list[object] | None = None

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The left, top, width and height of the axis-aligned box that encloses the object."""
        left, top, width, height = self.bbox
        if not (degrees := getattr(self.attributes, "rotation", None)):
            return left, top, width, height
        cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
        across, down = width * cos + height * sin, width * sin + height * cos
        return left + (width - across) / 2, top + (height - down) / 2, across, down


class CocoFile(_Entry):
    """The parts of a COCO-format file that are read."""

    info: object = None
    images: list[ImageEntry]
    annotations: list[Annotation]
    categories: list[Category]

    def is_official(self, file: Path) -> bool:
        """Return whether this is one of COCO's own files, or a subset of one."""
        if isinstance(self.info, dict) and _OFFICIAL_SITE.search(str(self.info.get("url"))):
            return True
        matches = (_OFFICIAL_PHOTO.fullmatch(image.file_name) for image in self.images)
        return bool(_OFFICIAL_FILE.fullmatch(file.name)) and all(matches)


def read_coco_file(file: Path) -> CocoFile:
    """Parse a file, and check its types and the ids by which its entries refer to each other."""
    with open_json(file) as content:
        try:
            coco = CocoFile.model_validate(content)
        except ValidationError as error:
            raise InputError(f"{file}: {_describe(error)}") from error
    if cause := _duplicate_id_error(coco) or _reference_error(coco):
        raise InputError(f"{file}: {cause}.")
    return coco


def _describe(error: ValidationError) -> str:
    """Describe the first validation error, with a path such as images[2].width."""
    first = error.errors(include_url=False)[0]
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"][:3])
    if not path:
        return _NOT_COCO
    value = "" if first["type"] == "missing" else f" It is {repr(first['input'])[:40]}."
    return f"{path[1:]}: {first['msg']}.{value}"


def _duplicate_id_error(coco: CocoFile) -> str | None:
    image_ids: set[Id] = set()
    for index, image in enumerate(coco.images):
        if image.id in image_ids:
            return f"images[{index}].id: two images have the same id, {image.id!r}"
        image_ids.add(image.id)
    names: dict[Id, str | None] = {}
    for index, category in enumerate(coco.categories):
        if names.setdefault(category.id, category.name) != category.name:
            return f"categories[{index}].id: two categories have the same id, {category.id!r}"
    return None


def _reference_error(coco: CocoFile) -> str | None:
    """Describe the first annotation whose image or category is missing or has no name."""
    image_ids = {image.id for image in coco.images}
    category_ids = {category.id for category in coco.categories}
    for index, annotation in enumerate(coco.annotations):
        if (id := annotation.image_id) not in image_ids:
            return f"annotations[{index}].image_id is {id!r}, and no image has that id"
        if (id := annotation.category_id) not in category_ids:
            return f"annotations[{index}].category_id is {id!r}, and no category has that id"
    used = {annotation.category_id for annotation in coco.annotations}
    for index, category in enumerate(coco.categories):
        if category.id in used and not any(map(str.isalnum, category.name or "")):
            return f"categories[{index}].name is {category.name!r}, which a question cannot use"
    return None


def box_format_error(coco: CocoFile) -> str | None:
    """Say why an export's boxes cannot be single objects' left, top, width and height in pixels."""
    annotations = coco.annotations
    if not annotations:
        return None
    sizes = {image.id: (image.width, image.height) for image in coco.images}
    expected = "COCO's bbox is the left, top, width and height, in pixels"
    for index, annotation in enumerate(annotations):
        if min(annotation.bbox[2:]) < 0:
            return (
                f"annotations[{index}].bbox is {annotation.bbox}, with a negative size. {expected}"
            )
    if all(annotation.iscrowd for annotation in annotations):
        return (
            "every annotation has iscrowd 1, as CVAT gives its masks, and nothing is asked about "
            "a crowd. If each is one object, set iscrowd to 0"
        )
    cause = _unit_error(annotations, sizes) or _convention_error(annotations, sizes)
    return cause and f"{cause}. {expected}"


def _unit_error(annotations: Sequence[Annotation], sizes: Mapping[Id, Size]) -> str | None:
    """Detect boxes that are fractions or percentages of their photo."""
    example = f"such as annotations[0].bbox, {annotations[0].bbox}"
    if all(max(annotation.bbox) <= 1.01 for annotation in annotations):
        return f"every bbox is from 0 to 1, {example}"
    in_large_photos = sum(min(sizes[annotation.image_id]) >= 300 for annotation in annotations)
    below_100 = all(_fits(_corners(*annotation.bbox), (100, 100)) for annotation in annotations)
    if below_100 and in_large_photos >= _MIN_PERCENT_BOXES:
        return f"every bbox is from 0 to 100, {example}"
    return None


def _convention_error(annotations: Sequence[Annotation], sizes: Mapping[Id, Size]) -> str | None:
    """Detect boxes that all fit another convention, while too many contradict COCO's."""
    for convention, to_corners in _OTHER_CONVENTIONS.items():
        if not all(_fits(to_corners(*entry.bbox), sizes[entry.image_id]) for entry in annotations):
            continue
        contradicting = [
            index
            for index, entry in enumerate(annotations)
            if _contradicts_coco(entry, sizes[entry.image_id], to_corners)
        ]
        if len(contradicting) > _MAX_CONTRADICTING * len(annotations):
            first = contradicting[0]
            example = f"annotations[{first}].bbox, {annotations[first].bbox}"
            return f"its boxes read as {convention}, such as {example}"
    return None


def _contradicts_coco(annotation: Annotation, size: Size, to_corners: ToCorners) -> bool:
    """Return whether a box read as COCO's leaves its photo, or has another convention's area."""
    _, _, width, height = annotation.bbox
    left, top, right, bottom = to_corners(*annotation.bbox)
    area, other_area = annotation.area or 0, (right - left) * (bottom - top)
    has_other_area = math.isclose(area, other_area, rel_tol=1e-3) and area < 0.99 * width * height
    return has_other_area or not _fits(_corners(*annotation.bbox), size)


def _corners(x: float, y: float, width: float, height: float) -> Box:
    return x, y, x + width, y + height


def _fits(corners: Box, size: Size) -> bool:
    """Return whether a box lies on its photo, whichever way up that is."""
    left, top, right, bottom = corners
    return any(
        -_SLACK * width <= left <= right <= (1 + _SLACK) * width
        and -_SLACK * height <= top <= bottom <= (1 + _SLACK) * height
        for width, height in (size, size[::-1])
    )
