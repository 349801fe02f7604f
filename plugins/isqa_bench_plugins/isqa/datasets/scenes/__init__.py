"""The suite `scenes`: generated pictures of clip art on clutter, with questions and true boxes."""

from isqa_bench import Component


def components() -> list[Component]:
    return [
        Component(
            kind="dataset",
            name="scenes",
            version="1",
            target=f"{__name__}.suite:Scenes",
            summary="Generated pictures of clip art on clutter, with nothing to download.",
            provides=("scene-questions", "truth"),
            defaults={
                "sender": "prageo",
                "receiver": "mcan",
                "feedback": ("gradcam", "none"),
                "budgets": (0.01, 0.03, 0.1),
                "limit": 400,
                "rated": ("pragmatic", "prageo", "geometric"),
                "transfer": {"rgb": "mcan-rgb", "sketch": "mcan"},
                "paper": {
                    "senders": ("pragmatic", "prageo", "geometric"),
                    "receiver": "mcan",
                    "rgb": "mcan-rgb",
                    "budgets": (0.003, 0.01, 0.03, 0.1, 0.3),
                    "limit": 1000,
                },
                "metrics": ("accuracy", "cost", "bits"),
                "judges": ("clip-distance",),
            },
        )
    ]
