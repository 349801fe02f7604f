"""The paper's receiver for real photos, on a frozen DINOv2. Only its heads are ours."""

from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset

from ..vqa import BOX_SETTINGS, BOX_TYPES

_HERE = Path(__file__).parent


@hookimpl
def isqa_bench_components() -> list[Component]:
    detector = Component(
        kind="recipe",
        name="dino-rcnn",
        target=f"{__name__}.detector_recipe:DinoDetectorRecipe",
        summary="Train a Faster R-CNN's heads over DINOv2, on sketches of photos with boxes.",
        types={"split": str | None, **BOX_TYPES},
        defaults={
            "config": _HERE / "configs" / "dino_rcnn.py",
            "settings": BOX_SETTINGS,
            "next": "mcan-dino",
        },
    )
    receiver = Component(
        kind="recipe",
        name="mcan-dino",
        target=f"{__name__}.receiver_recipe:DinoMcanRecipe",
        summary="Train MCAN over that detector, on generated questions and any human ones.",
        types={"split": str | None, **BOX_TYPES},
        uses={"detector": "detector"},
        defaults={
            "config": _HERE / "configs" / "mcan_dino.py",
            "settings": BOX_SETTINGS,
            "suite": "coco-objects",
        },
    )
    seats = {each: each for each in ("sender", "receiver", "feedback")}
    sender = Component(
        kind="recipe",
        name="objects-sender",
        target=f"{__name__}.sender_recipe:ObjectsSenderRecipe",
        summary="Train the small sender at any `a`, or yours, on the questions of coco-objects.",
        types={"split": str | None, **BOX_TYPES},
        uses={**seats, "reference": "sender", "lines": "sender"},
        defaults={
            "config": _HERE / "configs" / "objects_sender.py",
            "settings": BOX_SETTINGS,
            "suite": "coco-objects",
            "trains": "sender",
        },
    )
    feedback = Component(
        kind="recipe",
        name="objects-feedback",
        target="isqa_bench.kit:TeamRecipe",
        summary="Train a feedback by policy gradient on the questions of coco-objects.",
        types={"split": str | None},
        uses={**seats, "suite": "dataset"},
        defaults={"config": _HERE / "configs" / "objects_feedback.py", "trains": "feedback"},
    )
    return [
        detector,
        receiver,
        sender,
        feedback,
        *map(load_preset, sorted(_HERE.glob("weights/*.json"))),
    ]
