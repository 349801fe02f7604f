"""`mcan`: the paper's receiver."""

from dataclasses import replace
from pathlib import Path

from isqa_bench import Component, load_preset
from isqa_bench_plugins.isqa.datasets.vqa import BOX_SETTINGS, BOX_TYPES
from isqa_bench_plugins.isqa.recipes.photos import declare_photo_recipe

_HERE = Path(__file__).parent


def components() -> list[Component]:
    recipe = Component(
        kind="recipe",
        name="mcan",
        target=f"{__name__}.scene_recipe:SceneMcanRecipe",
        summary="Train the receiver on a frozen detector's regions, of scenes or of --data.",
        types={"practise": list[str]},
        uses={"detector": "detector"},
        defaults={"config": _HERE / "configs" / "mcan.py", "with_data": "photo-mcan"},
    )
    details = replace(
        recipe,
        name="mcan-details",
        summary="Train the receiver, in the paper's form, on details.",
        defaults={"config": _HERE / "configs" / "details.py"},
    )
    on_photos = [
        declare_photo_recipe(
            name,
            f"{__name__}.photo_recipe:PhotoReceiverRecipe",
            summary,
            configs=_HERE / "configs",
            uses={"reference": "sender", "detector": "detector"},
        )
        for name, summary in {
            "photo-mcan": "Train the small receiver on VQA v2.",
            "paper-mcan": "Train the paper's MCAN-small on VQA v2.",
        }.items()
    ]
    dino = Component(
        kind="recipe",
        name="mcan-dino",
        target=f"{__name__}.dino_recipe:DinoMcanRecipe",
        summary="Train MCAN over that detector, on generated questions and any human ones.",
        types={"split": str | None, **BOX_TYPES},
        uses={"detector": "detector"},
        defaults={
            "config": _HERE / "configs" / "mcan_dino.py",
            "settings": BOX_SETTINGS,
            "suite": "coco-objects",
        },
    )
    return [
        recipe,
        details,
        *on_photos,
        dino,
        *map(load_preset, sorted(_HERE.glob("weights/*.json"))),
    ]
