"""Senders that have no network."""

from isqa_bench import Component


def components() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="edges",
            target=f"{__name__}.senders:Edges",
            summary="The darkest pixels of the classical line drawing.",
        ),
        Component(
            kind="sender",
            name="blank",
            target=f"{__name__}.senders:Blank",
            summary="Draws nothing: what the question alone is worth.",
            provides=("control",),
        ),
        Component(
            kind="sender",
            name="random",
            target=f"{__name__}.senders:RandomPixels",
            summary="Random pixels of the line drawing: what choosing them is worth.",
            provides=("control",),
        ),
        Component(
            kind="sender",
            name="unlimited",
            target=f"{__name__}.senders:Edges",
            summary="The whole line drawing, whatever the budget: the ceiling.",
            provides=("control", "unlimited"),
            requires=("one-round",),
        ),
    ]
