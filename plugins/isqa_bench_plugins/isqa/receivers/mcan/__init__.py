"""`mcan`: the ISQA paper's receiver, a co-attention network over a detector's regions."""

from pathlib import Path

from isqa_bench import Component
from isqa_bench_plugins.isqa.declaration_helpers import MESSAGE_TYPES, photo_recipe, shipped_presets

_HERE = Path(__file__).parent
_CONFIGS = _HERE / "configs"


def components() -> list[Component]:
    return [
        Component(
            kind="recipe",
            name="mcan",
            target=f"{__name__}.recipe:SceneMcanRecipe",
            summary="Train the receiver MCAN on scenes, or on the photos in --data.",
            types={"practise": list[str], **MESSAGE_TYPES},
            uses={"detector": "detector", "start": "receiver"},
            defaults={"config": _CONFIGS / "mcan.py", "with_data": "photo-mcan"},
        ),
        Component(
            kind="recipe",
            name="mcan-details",
            target=f"{__name__}.recipe:SceneMcanRecipe",
            summary="Train the receiver MCAN on the suite details.",
            types={"practise": list[str], **MESSAGE_TYPES},
            uses={"detector": "detector", "start": "receiver"},
            defaults={"config": _CONFIGS / "details.py"},
        ),
        photo_recipe(
            name="photo-mcan",
            target=f"{__name__}.photo_recipe:VqaMcanRecipe",
            summary="Train the small MCAN on VQA v2.",
            uses={"reference": "sender", "detector": "detector"},
            defaults={"config": _CONFIGS / "photo_mcan.py", "suite": "vqa-v2"},
        ),
        photo_recipe(
            name="paper-mcan",
            target=f"{__name__}.photo_recipe:VqaMcanRecipe",
            summary="Train MCAN at the ISQA paper's size on VQA v2.",
            uses={"reference": "sender", "detector": "detector"},
            defaults={"config": _CONFIGS / "paper_mcan.py", "suite": "vqa-v2"},
        ),
        photo_recipe(
            name="mcan-dino",
            target=f"{__name__}.photo_recipe:DinoMcanRecipe",
            summary="Train MCAN over dino-rcnn, on questions generated from photos' boxes.",
            uses={"detector": "detector"},
            defaults={"config": _CONFIGS / "mcan_dino.py", "suite": "coco-objects"},
        ),
        *shipped_presets(_HERE),
    ]
