"""`mcan`: the paper's receiver."""

from dataclasses import replace
from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset

_HERE = Path(__file__).parent


@hookimpl
def isqa_bench_components() -> list[Component]:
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
    return [recipe, details, *map(load_preset, sorted(_HERE.glob("weights/*.json")))]
