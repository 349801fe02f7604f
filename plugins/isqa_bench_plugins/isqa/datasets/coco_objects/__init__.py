"""The suite `coco-objects`: questions generated from the boxes of any COCO-format file."""

from isqa_bench import Component

from ..defaults import PAPER_ON_PHOTOS
from ..formats import BOX_SETTINGS, BOX_TYPES, TRAINING_SPLITS


def components() -> list[Component]:
    return [
        Component(
            kind="dataset",
            name="coco-objects",
            target=f"{__name__}.suite:CocoObjects",
            summary="Real photos, with questions generated from boxes in COCO's format.",
            params={"skip_unreadable": False, "kinds": None, "unseen_by": None, **BOX_SETTINGS},
            types={"kinds": list[str] | str | None, "unseen_by": str | None, **BOX_TYPES},
            provides=("truth",),
            defaults={
                "sender": "prageo-coco",
                "receiver": "mcan-dino",
                "feedback": ("attention", "none"),
                "budgets": (0.03, 0.1),
                "training_splits": TRAINING_SPLITS,
                "unrecorded": {"box_frame": "stored", "unlabelled": "empty"},
                "limit": 200,
                "paper": PAPER_ON_PHOTOS,
                "metrics": ("accuracy", "cost", "bits"),
                "judges": ("clip-distance",),
            },
        )
    ]
