"""`team`: the recipe that trains any seats of any game together."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from isqa_bench import Component


def components() -> list[Component]:
    """Declare the recipe."""
    return [
        Component(
            kind="recipe",
            name="team",
            target="isqa_bench.kit:TeamRecipe",
            summary="Train any seats of a suite's game together, from scratch or from weights.",
            types={
                "freeze": list[str] | str,
                "reset": list[str] | str,
                "reset_every": Annotated[int, Field(ge=1)] | None,
                "split": str | None,
                "budgets": tuple[float, float] | None,
            },
            uses={"suite": "dataset"},
            defaults={"config": Path(__file__).with_name("configs") / "team.py", "any_game": True},
        )
    ]
