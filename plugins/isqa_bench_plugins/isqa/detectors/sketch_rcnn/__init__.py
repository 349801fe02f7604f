"""`sketch-rcnn`: an MMDetection Faster R-CNN that reads sketches."""

from pathlib import Path

from isqa_bench import Component
from isqa_bench_plugins.isqa.declaration_helpers import MESSAGE_TYPES, photo_recipe, shipped_presets

_HERE = Path(__file__).parent
_CONFIGS = _HERE / "configs"


def components() -> list[Component]:
    return [
        Component(
            kind="recipe",
            name="sketch-rcnn",
            target=f"{__name__}.recipe:SceneDetectorRecipe",
            summary="Train the detector on sketches of scenes, or of the photos in --data.",
            types=MESSAGE_TYPES,
            uses={"start": "detector"},
            defaults={"config": _CONFIGS / "sketch_rcnn.py", "with_data": "photo-rcnn"},
        ),
        Component(
            kind="recipe",
            name="sketch-rcnn-details",
            target=f"{__name__}.recipe:SceneDetectorRecipe",
            summary="Train the detector on sketches of the suite details.",
            types=MESSAGE_TYPES,
            uses={"start": "detector"},
            defaults={"config": _CONFIGS / "details.py", "next": "mcan-details"},
        ),
        photo_recipe(
            name="photo-rcnn",
            target=f"{__name__}.recipe:PhotoDetectorRecipe",
            summary="Train the small detector on sketches of photos with boxes.",
            uses={"reference": "sender"},
            defaults={
                "config": _CONFIGS / "photo_rcnn.py",
                "suite": "vqa-v2",
                "next": "photo-mcan",
            },
        ),
        photo_recipe(
            name="paper-rcnn",
            target=f"{__name__}.recipe:PhotoDetectorRecipe",
            summary="Train the ISQA paper's ResNet-50 detector on Visual Genome.",
            uses={"reference": "sender"},
            defaults={
                "config": _CONFIGS / "paper_rcnn.py",
                "suite": "vqa-v2",
                "next": "paper-mcan",
            },
        ),
        *shipped_presets(_HERE),
    ]
