"""The declaration of the game `isqa`: its seats, flags and defaults."""

from typing import Annotated, Literal

from pydantic import Field

from isqa_bench.channel.rules import max_bits_flag
from isqa_bench_registry.component import Component
from isqa_bench_registry.hooks import hookimpl
from isqa_bench_registry.seats import Flag, Seat

from .rules import AUTHORS_RULES


@hookimpl
def isqa_bench_components() -> list[Component]:
    feedback = "how the receiver asks for more; `none` is one round"
    budget = "the total over all rounds, as a share of the image's pixels, such as 0.01,0.05"
    return [
        Component(
            kind="game",
            name="isqa",
            target=f"{__package__}.spec:Isqa",
            summary="Interactive sketch question answering: a sender sketches an image for a "
            "receiver, who has a question about it.",
            seats=(
                Seat("sender", "draw", "who draws", first_fit=True),
                Seat("receiver", "read", "who answers", first_fit=True),
                Seat(
                    "feedback",
                    "request",
                    feedback,
                    first_fit=True,
                    settles=("rounds", "first_share", "jitter", "equal_weights", *AUTHORS_RULES),
                    baseline=("none", "one round"),
                ),
                Seat("detector", "detect", plays=False),
            ),
            flags=(
                Flag("budget", float, budget, (0, 1)),
                max_bits_flag("budget"),
                Flag("rounds", int, "default: 2"),
            ),
            defaults={
                "suite": "scenes",
                "metrics": ("accuracy", "cost", "bits"),
                "always": ("first-round", "in-boxes"),
                "training": {
                    "steps": 300,
                    "batch_size": 12,
                    "lr": 1e-4,
                    "budgets": None,
                    "repeats": 4,
                    "cost_weight": 0.0,
                    "train_detector": False,
                    "detection_weight": None,
                    "questions": None,
                    "loss_on": "all",
                    "satisfied_above": None,
                },
                # A pair that trains its detector can learn a new code, which takes larger steps.
                "training_if": {"train_detector": {"steps": 1200, "lr": 1e-3}},
                "training_types": {
                    "detection_weight": Annotated[float, Field(ge=0)] | None,
                    "questions": Annotated[int, Field(ge=1)] | None,
                    "loss_on": Literal["all", "last"],
                    "satisfied_above": Annotated[float, Field(ge=0, le=1)] | None,
                },
            },
        )
    ]
