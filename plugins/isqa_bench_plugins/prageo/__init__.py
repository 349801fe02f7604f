"""The paper's senders, and the line-drawing networks that they start from."""

from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset

from .._shared.models import INFORMATIVE, INFORMATIVE_FILE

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
    informative = Component(
        kind="sender",
        name="informative",
        target=f"{__name__}.informative:Informative",
        summary="The published line-drawing generator of Chan, Durand and Isola (2022).",
        params={"weights": INFORMATIVE},
        downloads={"weights": (INFORMATIVE_FILE,)},
    )
    return [lines, informative, *map(load_preset, sorted(_HERE.glob("weights/*.json")))]
