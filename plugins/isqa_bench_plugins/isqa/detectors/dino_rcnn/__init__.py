"""`dino-rcnn`: a Faster R-CNN for sketches of real photos, on a frozen DINOv2."""

from pathlib import Path

from isqa_bench import Component
from isqa_bench_plugins.isqa.declaration_helpers import photo_recipe, shipped_presets

_HERE = Path(__file__).parent


def components() -> list[Component]:
    recipe = photo_recipe(
        name="dino-rcnn",
        target=f"{__name__}.recipe:DinoDetectorRecipe",
        summary="Train a detector on a frozen DINOv2, from photos with boxes.",
        defaults={"config": _HERE / "configs/dino_rcnn.py", "next": "mcan-dino"},
    )
    return [recipe, *shipped_presets(_HERE)]
