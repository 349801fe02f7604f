"""Suites of real photos."""

from typing import Literal

from isqa_bench import Component

TRAINING_SPLITS = ("train2014", "train2017", "train")
# The settings of every suite and recipe that reads a file of boxes.
BOX_SETTINGS = {"box_frame": None, "unlabelled": "skip"}
BOX_TYPES: dict[str, object] = {
    "box_frame": Literal["stored", "upright"] | None,
    "unlabelled": Literal["skip", "empty"],
}

_PLAYERS = {
    "sender": "prageo",
    "receiver": "blip",
    "feedback": ("gradcam", "none"),
    "budgets": (0.1,),
}
_SCORED = {
    **_PLAYERS,
    "training_splits": TRAINING_SPLITS,
    "metrics": ("accuracy", "cost", "bits"),
    "judges": ("clip-distance",),
}


def components() -> list[Component]:
    return [
        Component(
            kind="dataset",
            name="vqa-v2",
            target=f"{__name__}.suite:VqaV2",
            summary="VQA v2 as published or as Parquet, at 224 px, without colour questions.",
            params={
                "skip_unreadable": False,
                "colour_questions": False,
                "reference": "edges",
                "reference_params": {},
                "unseen_by": None,
            },
            types={"unseen_by": str | None},
            uses={"reference": "sender"},
            defaults={**_SCORED, "scored_splits": ("validation",)},
        ),
        Component(
            kind="dataset",
            name="custom",
            version="2",
            target=f"{__name__}.custom:Custom",
            summary="Your own photos, from a table with the columns image, question and answer.",
            params={"skip_unreadable": False, "colour_questions": True, "unseen_by": None},
            types={"unseen_by": str | None},
            defaults=_SCORED,
        ),
        Component(
            kind="dataset",
            name="photo",
            target=f"{__name__}.photo:Photo",
            summary="One photo and one question: what `isqa-bench ask` plays.",
            params={"question": ""},
            defaults={**_PLAYERS, "metrics": ("cost",)},
        ),
    ]
