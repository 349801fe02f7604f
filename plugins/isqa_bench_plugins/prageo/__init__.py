"""The paper's senders, and the line-drawing network that they start from."""

from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset

_HERE = Path(__file__).parent
_SENDER_RECIPES = {
    "sender": "Train the paper's sender at any `a`, on the paper's loss.",
    "prageo": "The recipe `sender` at a = 0.5.",
    "pragmatic": "The recipe `sender` at a = 0.",
    "geometric": "The recipe `sender` at a = 1.",
}


@hookimpl
def isqa_bench_components() -> list[Component]:
    lines = Component(
        kind="recipe",
        name="lines",
        target=f"{__name__}.lines_recipe:LinesRecipe",
        summary="Distil the line-drawing network from the classical line filter.",
        defaults={"config": _HERE / "configs" / "lines.py"},
    )
    senders = [
        Component(
            kind="recipe",
            name=name,
            target=f"{__name__}.sender_recipe:SenderRecipe",
            summary=summary,
            uses={"lines": "sender"},
            defaults={"config": _HERE / "configs" / f"{name}.py"},
        )
        for name, summary in _SENDER_RECIPES.items()
    ]
    return [lines, *senders, *map(load_preset, sorted(_HERE.glob("weights/*.json")))]
