"""The suite `details`: generated pinboards, whose cards are cheap to find but expensive to draw."""

from isqa_bench import Component


def components() -> list[Component]:
    return [
        Component(
            kind="dataset",
            name="details",
            version="1",
            target=f"{__name__}.suite:Details",
            summary="Generated pinboards of twelve cards, designed to reward feedback.",
            provides=("detail-questions", "truth"),
            defaults={
                "sender": "edges",
                "receiver": "mcan-details",
                "feedback": ("attention", "gradcam", "none"),
                "budgets": (0.005, 0.01, 0.02),
                "limit": 400,
                "paper": {
                    "senders": ("pragmatic-details", "prageo-details", "geometric"),
                    "receiver": "mcan-details",
                    "budgets": (0.005, 0.01, 0.02, 0.05, 0.1),
                    "limit": 1000,
                },
                "metrics": ("accuracy", "cost", "bits"),
                # A confidence interval needs 30 pictures, and each has four questions.
                "judges": ({"type": "clip-distance", "subsample": 128},),
            },
        )
    ]
