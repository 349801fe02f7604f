"""The paper's senders, and the line-drawing networks that they start from."""

from pathlib import Path

from isqa_bench import Component, load_preset
from isqa_bench_plugins.common.models import INFORMATIVE, INFORMATIVE_FILE
from isqa_bench_plugins.isqa.datasets.vqa import BOX_SETTINGS, BOX_TYPES
from isqa_bench_plugins.isqa.recipes.photos import declare_photo_recipe

_HERE = Path(__file__).parent


def components() -> list[Component]:
    lines = Component(
        kind="recipe",
        name="lines",
        target=f"{__name__}.lines_recipe:LinesRecipe",
        summary="Distil the line-drawing network from the classical line filter.",
        defaults={"config": _HERE / "configs" / "lines.py"},
    )
    informative = Component(
        kind="sender",
        name="informative",
        target=f"{__name__}.informative:Informative",
        summary="The published line-drawing generator of Chan, Durand and Isola (2022).",
        params={"weights": INFORMATIVE},
        downloads={"weights": (INFORMATIVE_FILE,)},
    )
    seats = {seat: seat for seat in ("sender", "receiver", "feedback")}
    on_scenes = [
        Component(
            kind="recipe",
            name=name,
            target=f"{__name__}.scene_recipe:SceneSenderRecipe",
            summary=summary,
            uses={**seats, "lines": "sender"},
            defaults={"config": _HERE / "configs" / f"{name}.py", "trains": "sender"},
        )
        for name, summary in {
            "sender": "Train the paper's sender at any `a`, or yours, on the paper's loss.",
            "prageo": "The recipe `sender` at a = 0.5.",
            "pragmatic": "The recipe `sender` at a = 0.",
            "geometric": "The recipe `sender` at a = 1.",
        }.items()
    ]
    on_photos = [
        declare_photo_recipe(
            name,
            f"{__name__}.photo_recipe:PhotoSenderRecipe",
            summary,
            configs=_HERE / "configs",
            uses={**seats, "reference": "sender", "lines": "sender"},
            trains="sender",
        )
        for name, summary in {
            "photo-sender": "Train the small sender at any `a`, or yours, on VQA v2.",
            "paper-sender": "Train the paper's full-size sender at any `a`, on VQA v2.",
        }.items()
    ]
    on_objects = Component(
        kind="recipe",
        name="objects-sender",
        target=f"{__name__}.objects_recipe:ObjectsSenderRecipe",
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
    return [
        lines,
        informative,
        *on_scenes,
        *on_photos,
        on_objects,
        *map(load_preset, sorted(_HERE.glob("weights/*.json"))),
    ]
