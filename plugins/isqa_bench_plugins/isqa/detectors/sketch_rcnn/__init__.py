"""`sketch-rcnn`: an MMDetection Faster R-CNN that reads sketches."""

from dataclasses import replace
from pathlib import Path

from isqa_bench import Component, load_preset
from isqa_bench_plugins.isqa.recipes.photos import declare_photo_recipe

_HERE = Path(__file__).parent


def components() -> list[Component]:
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
    on_photos = [
        declare_photo_recipe(
            name,
            f"{__name__}.photo_recipe:PhotoDetectorRecipe",
            summary,
            configs=_HERE / "configs",
            uses={"reference": "sender"},
            next=name.replace("rcnn", "mcan"),
        )
        for name, summary in {
            "photo-rcnn": "Train the small detector on sketches of photos with boxes.",
            "paper-rcnn": "Train the paper's ResNet-50 detector on Visual Genome.",
        }.items()
    ]
    return [recipe, details, *on_photos, *map(load_preset, sorted(_HERE.glob("weights/*.json")))]
