"""`scout`: feedback that has learned where an answer lies, and when asking is worth the ink."""

from dataclasses import replace
from pathlib import Path

from isqa_bench import Component, load_preset

_HERE = Path(__file__).parent


def components() -> list[Component]:
    recipes = [
        Component(
            kind="recipe",
            name="scout-map",
            target=f"{__name__}.map_recipe:MapRecipe",
            summary="Train scout's map of where the objects that an answer rests on lie.",
            defaults={"config": _HERE / "configs" / "map.py"},
        ),
        Component(
            kind="recipe",
            name="scout",
            target=f"{__name__}.plan_recipe:PlanRecipe",
            summary="Train scout's choice of request on played games, over a trained map.",
            uses={"map": "feedback"},
            defaults={"config": _HERE / "configs" / "plans.py"},
        ),
    ]
    presets = map(load_preset, sorted(_HERE.glob("weights/*.json")))
    return [*recipes, *(replace(p, params={**p.params, "stop_above": None}) for p in presets)]
