"""Suites of real photos."""

from isqa_bench import Component, hookimpl

TRAINING_SPLITS = ("train2014", "train2017", "train")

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


@hookimpl
def isqa_bench_components() -> list[Component]:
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
            },
            uses={"reference": "sender"},
            defaults=_SCORED,
        ),
        Component(
            kind="dataset",
            name="custom",
            version="2",
            target=f"{__name__}.custom:Custom",
            summary="Your own photos, from a table with the columns image, question and answer.",
            params={"skip_unreadable": False, "colour_questions": True},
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
