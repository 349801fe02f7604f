"""`sketch-rcnn`: an MMDetection Faster R-CNN that reads sketches."""

from dataclasses import replace
from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset

_HERE = Path(__file__).parent


@hookimpl
def isqa_bench_components() -> list[Component]:
    recipe = Component(
        kind="recipe",
        name="sketch-rcnn",
        target=f"{__name__}.recipe:SceneDetectorRecipe",
        summary="Train the detector on sketches of scenes, or of the photos in --data.",
        uses={"start": "detector"},
        defaults={"config": _HERE / "configs" / "sketch_rcnn.py", "with_data": "photo-rcnn"},
    )
    details = replace(
        recipe,
        name="sketch-rcnn-details",
        summary="Train the detector on sketches of details.",
        defaults={"config": _HERE / "configs" / "details.py", "next": "mcan-details"},
    )
    return [recipe, details, *map(load_preset, sorted(_HERE.glob("weights/*.json")))]
