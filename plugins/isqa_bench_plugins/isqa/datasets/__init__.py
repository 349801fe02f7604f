"""ISQA's suites: generated scenes, and real photos."""

from isqa_bench import Component

from . import coco_objects, details, scenes, vqa


def components() -> list[Component]:
    return [
        *coco_objects.components(),
        *details.components(),
        *scenes.components(),
        *vqa.components(),
    ]
