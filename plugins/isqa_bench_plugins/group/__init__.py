"""ISQA for a group: one sender, several receivers with a question each, and one canvas."""

from isqa_bench import Component, Flag, Seat, hookimpl

_GAME = Component(
    kind="game",
    name="group",
    target=f"{__name__}.spec:Group",
    summary="A sender sketches one image for several receivers, who have a question each.",
    seats=(
        Seat("sender", "draw", "who draws", first_fit=True),
        Seat("receiver", "read", "who answers", many=True, first_fit=True),
        Seat(
            "feedback",
            "request",
            many=True,
            first_fit=True,
            settles=("rounds", "first_share", "jitter", "equal_weights", "askers"),
            baseline=("none", "one round"),
        ),
    ),
    flags=(Flag("budget", float, within=(0, 1)), Flag("rounds", int)),
    defaults={
        "suite": "group",
        "metrics": ("accuracy", "all-right", "cost"),
        "always": ("in-boxes",),
    },
)
_SUITE = Component(
    kind="dataset",
    name="group",
    target=f"{__name__}.suite:Pinboards",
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
    "all-right": ("AllRight", "The games in which every receiver is right, in percent."),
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
    return [_GAME, _SUITE, *metrics]
