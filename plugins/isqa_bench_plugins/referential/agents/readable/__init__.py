"""A sender and a picker that train together, and whose sketches stay readable.

The recipe `team` trains them, and `weights/` has a trained pair.
"""

from pathlib import Path

from isqa_bench import Component, load_preset


def components() -> list[Component]:
    sender = Component(
        kind="sender",
        name="curve-tracer",
        target=f"{__name__}.networks:Tracer",
        summary="Learns small offsets to curves that are fitted to the picture's edges.",
        params={"fidelity": 100.0},
        requires=("strokes", "training"),
    )
    picker = Component(
        kind="picker",
        name="comparer",
        target=f"{__name__}.networks:Comparer",
        summary="Compares a sketch with each candidate's line drawing, with a small CNN.",
        params={"confidence": 0.9},
        requires=("training",),
    )
    presets = sorted(Path(__file__).parent.glob("weights/*.json"))
    return [sender, picker, *map(load_preset, presets)]
