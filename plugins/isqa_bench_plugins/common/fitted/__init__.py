"""`fitted-lines` and `fitted-curves`: strokes that are fitted to an image's edges, in any game."""

from isqa_bench import Component


def components() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="fitted-lines",
            target=f"{__name__}.senders:FittedLines",
            summary="Fits straight lines to the picture's edges.",
        ),
        Component(
            kind="sender",
            name="fitted-curves",
            target=f"{__name__}.senders:FittedCurves",
            summary="Fits cubic Bézier curves to the picture's edges.",
        ),
    ]
