"""`sketch-rcnn`: an MMDetection Faster R-CNN that reads sketches."""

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
        defaults={"config": _HERE / "configs" / "sketch_rcnn.py", "with_data": "photo-rcnn"},
    )
    return [recipe, *map(load_preset, sorted(_HERE.glob("weights/*.json")))]
