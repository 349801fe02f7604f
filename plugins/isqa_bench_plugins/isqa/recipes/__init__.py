"""Recipes that train a user's own receiver or feedback, and the photos that recipes share."""

from pathlib import Path

from isqa_bench import Component

_CONFIGS = Path(__file__).with_name("configs")
_SEATS = {seat: seat for seat in ("sender", "receiver", "feedback")}


def components() -> list[Component]:
    return [
        Component(
            kind="recipe",
            name="receiver",
            target="isqa_bench.kit:TeamRecipe",
            summary="Train your receiver on the answer loss of every round.",
            uses=_SEATS,
            defaults={"config": _CONFIGS / "receiver.py", "trains": "receiver"},
        ),
        Component(
            kind="recipe",
            name="feedback",
            target="isqa_bench.kit:TeamRecipe",
            summary="Train your feedback by policy gradient on the last answer.",
            uses=_SEATS,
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
            summary="Train a feedback by policy gradient on the questions of coco-objects.",
            types={"split": str | None},
            uses={**_SEATS, "suite": "dataset"},
            defaults={"config": _CONFIGS / "objects_feedback.py", "trains": "feedback"},
        ),
    ]
