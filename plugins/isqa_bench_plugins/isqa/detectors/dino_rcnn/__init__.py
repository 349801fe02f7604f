"""`dino-rcnn`: a Faster R-CNN for sketches of real photos, on a frozen DINOv2."""

from pathlib import Path

from isqa_bench import Component, load_preset
from isqa_bench_plugins.isqa.datasets.vqa import BOX_SETTINGS, BOX_TYPES

_HERE = Path(__file__).parent


def components() -> list[Component]:
    detector = Component(
        kind="recipe",
        name="dino-rcnn",
        target=f"{__name__}.recipe:DinoDetectorRecipe",
        summary="Train a Faster R-CNN's heads over DINOv2, on sketches of photos with boxes.",
        types={"split": str | None, **BOX_TYPES},
        defaults={
            "config": _HERE / "configs" / "dino_rcnn.py",
            "settings": BOX_SETTINGS,
            "next": "mcan-dino",
        },
    )

    return [
        detector,
        *map(load_preset, sorted(_HERE.glob("weights/*.json"))),
    ]
