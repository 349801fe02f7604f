"""The declaration of the game `referential`: its seats, flags and defaults."""

from isqa_bench.channel.rules import max_bits_flag
from isqa_bench_registry.component import Component
from isqa_bench_registry.hooks import hookimpl
from isqa_bench_registry.seats import Flag, Seat

REFERENTIAL = Component(
    kind="game",
    name="referential",
    target=f"{__package__}.spec:Referential",
    summary="A sender sketches a picture, and a picker chooses it among candidates.",
    seats=(Seat("sender", "draw", "who draws"), Seat("picker", "pick", "who chooses")),
    flags=(
        Flag("candidates", int, "how many pictures the picker chooses among (default: 20)"),
        Flag("strokes", int, "how many strokes may be drawn in each round (default: 20)"),
        Flag("budget", float, within=(0, 1)),
        max_bits_flag("budget", "strokes"),
        Flag("rounds", int),
    ),
    defaults={
        "suite": "referential",
        "metrics": ("success", "pixels", "bits"),
        "training": {
            "sender": "line-coder",
            "picker": "matcher",
            "steps": 500,
            "batch_size": 60,
            "lr": 2e-3,
        },
    },
)


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [REFERENTIAL]
