"""The paper's senders, and the line-drawing network that they start from."""

from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset

_HERE = Path(__file__).parent


@hookimpl
def isqa_bench_components() -> list[Component]:
    lines = Component(
        kind="recipe",
        name="lines",
        target=f"{__name__}.lines_recipe:LinesRecipe",
        summary="Distil the line-drawing network from the classical line filter.",
        defaults={"config": _HERE / "configs" / "lines.py"},
    )
    return [lines, *map(load_preset, sorted(_HERE.glob("weights/*.json")))]
