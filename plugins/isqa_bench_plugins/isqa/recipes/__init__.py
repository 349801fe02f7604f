"""Recipes that train any receiver or feedback, and the photo data that all recipes share."""

from pathlib import Path

from isqa_bench import Component

from ..declaration_helpers import SEATS

_CONFIGS = Path(__file__).with_name("configs")


def components() -> list[Component]:
    return [
        Component(
            kind="recipe",
            name="receiver",
            target="isqa_bench.kit:TeamRecipe",
            summary="Train your receiver on the answer loss of every round.",
            uses=SEATS,
            defaults={"config": _CONFIGS / "receiver.py", "trains": "receiver"},
        ),
        Component(
            kind="recipe",
            name="feedback",
            target="isqa_bench.kit:TeamRecipe",
            summary="Train your feedback by policy gradient on the last answer.",
            uses=SEATS,
            defaults={
                "config": _CONFIGS / "feedback.py",
                "trains": "feedback",
                "with_data": "objects-feedback",
            },
        ),
        Component(
            kind="recipe",
            name="objects-feedback",
            target="isqa_bench.kit:TeamRecipe",
            summary="Train a feedback by policy gradient on coco-objects.",
            types={"split": str | None},
            uses={**SEATS, "suite": "dataset"},
            defaults={"config": _CONFIGS / "objects_feedback.py", "trains": "feedback"},
        ),
    ]
