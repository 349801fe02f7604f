"""The decider `learned`: a small policy network, and the recipe that trains it by self-play."""

from pathlib import Path

from isqa_bench import Component, load_preset

_HERE = Path(__file__).parent


def components() -> list[Component]:
    recipe = Component(
        kind="recipe",
        name="decider",
        target=f"{__name__}.recipe:DeciderRecipe",
        summary="Trains a decider by self-play on the dev half of the word list.",
        uses={"drawer": "drawer", "guesser": "guesser"},
        defaults={"game": "pictionary", "config": _HERE / "configs" / "decider.py"},
    )
    return [recipe, load_preset(_HERE / "weights" / "learned.json")]
