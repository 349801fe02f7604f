"""The declaration of the game `group`: its seats, flags and defaults."""

from isqa_bench.channel.rules import max_bits_flag
from isqa_bench_registry.component import Component
from isqa_bench_registry.hooks import hookimpl
from isqa_bench_registry.seats import Flag, Seat


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        Component(
            kind="game",
            name="group",
            target=f"{__package__}.spec:Group",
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
            flags=(
                Flag("budget", float, within=(0, 1)),
                max_bits_flag("budget"),
                Flag("rounds", int),
            ),
            defaults={
                "suite": "group",
                "metrics": ("accuracy", "all-right", "cost"),
                "always": ("in-boxes",),
            },
        )
    ]
