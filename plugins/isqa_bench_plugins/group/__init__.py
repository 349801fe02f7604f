"""The group game's suite and metrics. Its agents are ISQA's."""

from isqa_bench import Component, hookimpl

_SUITE = Component(
    kind="dataset",
    name="group",
    target=f"{__name__}.datasets:Pinboards",
    summary="The pinboards of `details`, with a question for each receiver of a group.",
    provides=("detail-questions", "truth"),
    defaults={
        "game": "group",
        "sender": "edges",
        "receiver": "mcan-details",
        "feedback": ("attention", "none"),
        "budgets": (0.01, 0.02, 0.05),
        "limit": 200,
        "judges": ("recognition",),
    },
)
_METRICS = {
    "all-right": ("AllRight", "The episodes in which every receiver is right, in percent."),
    "others-accuracy": ("OthersAccuracy", "The accuracy of all the receivers but the first."),
}


@hookimpl
def isqa_bench_components() -> list[Component]:
    metrics = (
        Component(
            kind="metric",
            name=name,
            target=f"{__name__}.metrics:{target}",
            summary=summary,
            defaults={"game": "group"},
        )
        for name, (target, summary) in _METRICS.items()
    )
    return [_SUITE, *metrics]
