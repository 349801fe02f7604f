"""ISQA's datasets.

`scenes` and `details` are generated. `coco_objects`, `vqa_v2`, `custom` and `photo` play real
photos, which they read through `formats`.
"""

from isqa_bench import Component

from . import coco_objects, details, scenes
from .defaults import PAPER_ON_PHOTOS
from .formats import TRAINING_SPLITS

_PHOTO_TEAM = {
    "sender": "prageo",
    "receiver": "blip",
    "feedback": ("gradcam", "none"),
    "budgets": (0.1,),
}
_PHOTO_DEFAULTS = {
    **_PHOTO_TEAM,
    "training_splits": TRAINING_SPLITS,
    "paper": PAPER_ON_PHOTOS,
    "metrics": ("accuracy", "cost", "bits"),
    "judges": ("clip-distance",),
}


def components() -> list[Component]:
    return [
        *coco_objects.components(),
        *details.components(),
        *scenes.components(),
        Component(
            kind="dataset",
            name="vqa-v2",
            target=f"{__name__}.vqa_v2:VqaV2",
            summary="VQA v2's photos and questions, without the questions about colour.",
            params={
                "skip_unreadable": False,
                "colour_questions": False,
                "reference": "edges",
                "reference_params": {},
                "unseen_by": None,
            },
            types={"unseen_by": str | None},
            uses={"reference": "sender"},
            defaults={**_PHOTO_DEFAULTS, "scored_splits": ("validation",)},
        ),
        Component(
            kind="dataset",
            name="custom",
            version="2",
            target=f"{__name__}.custom:Custom",
            summary="Your own photos, from a table of images, questions and answers.",
            params={"skip_unreadable": False, "colour_questions": True, "unseen_by": None},
            types={"unseen_by": str | None},
            defaults=_PHOTO_DEFAULTS,
        ),
        Component(
            kind="dataset",
            name="photo",
            target=f"{__name__}.photo:Photo",
            summary="One photo and one question, as given to `isqa-bench ask`.",
            params={"question": ""},
            defaults={**_PHOTO_TEAM, "metrics": ("cost",)},
        ),
    ]
