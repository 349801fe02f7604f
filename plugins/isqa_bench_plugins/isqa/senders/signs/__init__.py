"""Senders that recognise the objects in an image, and draw a sign in the place of each."""

from pathlib import Path

from isqa_bench import Component
from isqa_bench_plugins.isqa.declaration_helpers import SEATS, shipped_presets

_HERE = Path(__file__).parent
_SENDER = f"{__name__}.sender:SignSender"


def components() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="sign-net",
            target=_SENDER,
            summary="Recognises the objects in an image, and draws a learned sign for each.",
            params={
                "detector": "rgb-rcnn",
                "outlines": "scenes",
                "a": 0.0,
                "points": 192,
                "threshold": 0.5,
                "by_size": 0.0,
                "shrink": 0.0,
            },
            uses={"detector": "detector"},
            requires=("training",),
        ),
        Component(
            kind="sender",
            name="pictograms-coco",
            target=_SENDER,
            summary="Recognises COCO's objects in a photo, and draws a line icon for each.",
            params={
                "detector": "dino-rgb",
                "outlines": "coco",
                "a": 1.0,
                "points": 1000,
                "threshold": 0.3,
                "by_size": 1.0,
                "shrink": 0.35,
            },
            uses={"detector": "detector"},
        ),
        Component(
            kind="recipe",
            name="pictograms",
            target="isqa_bench.kit:TeamRecipe",
            summary="Train a sender's signs for a frozen receiver, close to readable outlines.",
            uses={**SEATS, "suite": "dataset"},
            defaults={"config": _HERE / "configs/pictograms.py", "trains": "sender"},
        ),
        *shipped_presets(_HERE),
    ]
