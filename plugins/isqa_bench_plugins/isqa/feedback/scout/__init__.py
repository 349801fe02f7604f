"""`scout`: a feedback that learns where the answer lies, and when asking is worth the ink."""

from dataclasses import replace
from pathlib import Path

from isqa_bench import Component
from isqa_bench_plugins.isqa.declaration_helpers import shipped_presets

_HERE = Path(__file__).parent


def components() -> list[Component]:
    presets = [
        replace(preset, params={**preset.params, "stop_above": None})
        for preset in shipped_presets(_HERE)
    ]
    return [
        Component(
            kind="recipe",
            name="scout-map",
            target=f"{__name__}.recipe:MapRecipe",
            summary="Train scout's map of where the relevant objects are.",
            defaults={"config": _HERE / "configs/map.py"},
        ),
        Component(
            kind="recipe",
            name="scout",
            target=f"{__name__}.recipe:PlanRecipe",
            summary="Train scout's choice of request, over a map from scout-map.",
            uses={"map": "feedback"},
            defaults={"config": _HERE / "configs/plans.py"},
        ),
        *presets,
    ]
