"""`mcan`: the paper's receiver."""

from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset

_HERE = Path(__file__).parent


@hookimpl
def isqa_bench_components() -> list[Component]:
    recipe = Component(
        kind="recipe",
        name="mcan",
        target=f"{__name__}.recipe:McanRecipe",
        summary="Train the receiver on a frozen detector's regions.",
        uses={"detector": "detector"},
        defaults={"config": _HERE / "configs" / "mcan.py"},
    )
    return [recipe, *map(load_preset, sorted(_HERE.glob("weights/*.json")))]
