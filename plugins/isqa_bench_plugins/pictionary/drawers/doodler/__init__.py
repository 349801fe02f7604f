"""The drawer `doodler`: a generative model of strokes, trained on Quick, Draw!.

A transformer (`decoder`) samples candidate drawings, a classifier picks the clearest, and a timing
model gives it a person's pace (`model`). `drawer` plays with them, and `recipe` trains them.
"""

from pathlib import Path

from isqa_bench import Component, load_preset

_HERE = Path(__file__).parent


def components() -> list[Component]:
    recipe = Component(
        kind="recipe",
        name="doodler",
        target=f"{__name__}.recipe:DoodlerRecipe",
        summary="Trains the generative drawer on Quick, Draw! files.",
        types={"times": str | None},
        defaults={"game": "pictionary", "config": _HERE / "configs" / "doodler.py"},
    )
    return [recipe, load_preset(_HERE / "weights" / "doodler.json")]
