"""`details`: generated pinboards, on which a place is cheap to find and dear to draw."""

from isqa_bench import Component, hookimpl


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        Component(
            kind="dataset",
            name="details",
            version="1",
            target=f"{__name__}.suite:Details",
            summary="Generated pinboards of twelve cards, built so that feedback can pay.",
            provides=("detail-questions", "truth"),
            defaults={
                "sender": "prageo",
                "receiver": "mcan-details",
                "feedback": ("gradcam", "none"),
                "budgets": (0.01, 0.02, 0.03),
                "limit": 400,
                "metrics": ("accuracy", "cost", "bits"),
                "judges": ("clip-distance",),
            },
        )
    ]
