"""The ISQA paper's senders, and the line-drawing networks that they start from.

The sender mixes a frozen geometric encoder, with the share `a`, and a trained pragmatic one.
`pragmatic` has a = 0, `prageo` a = 0.5 and `geometric` a = 1.
"""

from pathlib import Path

from isqa_bench import Component
from isqa_bench_plugins.common.models import INFORMATIVE, INFORMATIVE_FILE
from isqa_bench_plugins.isqa.declaration_helpers import SEATS, photo_recipe, shipped_presets

_HERE = Path(__file__).parent
_CONFIGS = _HERE / "configs"


def components() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="informative",
            target=f"{__name__}.informative:Informative",
            summary="The pretrained line-drawing network of Chan, Durand and Isola (2022).",
            params={"weights": INFORMATIVE},
            downloads={"weights": (INFORMATIVE_FILE,)},
        ),
        Component(
            kind="recipe",
            name="lines",
            target=f"{__name__}.lines_recipe:LinesRecipe",
            summary="Distil the line-drawing network from the classical line filter.",
            defaults={"config": _CONFIGS / "lines.py"},
        ),
        _on_scenes("sender", "Train the ISQA paper's sender, or yours, on the paper's loss."),
        _on_scenes("prageo", "Train a sender on both the answer and the line drawing.", a=0.5),
        _on_scenes("pragmatic", "Train a sender on the receiver's answer alone.", a=0.0),
        _on_scenes("geometric", "Train a sender on the line drawing alone.", a=1.0),
        _on_photos(
            "photo-sender",
            "VqaSenderRecipe",
            "vqa-v2",
            "Train the small sender, or yours, on VQA v2.",
        ),
        _on_photos(
            "paper-sender",
            "VqaSenderRecipe",
            "vqa-v2",
            "Train the ISQA paper's full-size sender on VQA v2.",
        ),
        _on_photos(
            "objects-sender",
            "ObjectsSenderRecipe",
            "coco-objects",
            "Train the small sender, or yours, on coco-objects.",
        ),
        *shipped_presets(_HERE),
    ]


def _on_scenes(name: str, summary: str, **settings: float) -> Component:
    """Declare a recipe on generated scenes. `settings` replace the config's values."""
    return Component(
        kind="recipe",
        name=name,
        target=f"{__name__}.dataset_recipes:SceneSenderRecipe",
        summary=summary,
        uses={**SEATS, "lines": "sender"},
        defaults={"config": _CONFIGS / "sender.py", "settings": settings, "trains": "sender"},
    )


def _on_photos(name: str, recipe_class: str, suite: str, summary: str) -> Component:
    """Declare a recipe on photos, whose config is named after it."""
    config = _CONFIGS / f"{name.replace('-', '_')}.py"
    return photo_recipe(
        name=name,
        target=f"{__name__}.dataset_recipes:{recipe_class}",
        summary=summary,
        uses={**SEATS, "reference": "sender", "lines": "sender"},
        defaults={"config": config, "suite": suite, "trains": "sender"},
    )
