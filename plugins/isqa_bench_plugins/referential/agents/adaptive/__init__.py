"""A sender and a picker that form conventions in repeated reference, and twins with no memory."""

from isqa_bench import Component


def components() -> list[Component]:
    sender, picker = f"{__name__}.sender:AdaptiveSender", f"{__name__}.picker:AdaptivePicker"
    return [
        Component(
            kind="sender",
            name="adaptive-sender",
            target=sender,
            summary="Drops the strokes that its partner no longer needs, as a target recurs.",
            params={"remembers": True, "pace": 0.2, "margin": 0.02},
            requires=("strokes",),
        ),
        Component(
            kind="sender",
            name="forgetful-sender",
            target=sender,
            summary="The twin of adaptive-sender with no memory, which always draws in full.",
            params={"remembers": False, "pace": 0.2, "margin": 0.02},
            requires=("strokes",),
        ),
        Component(
            kind="picker",
            name="adaptive-picker",
            target=picker,
            summary="Compares a sketch with each candidate, and with earlier sketches of it.",
            params={"remembers": True},
        ),
        Component(
            kind="picker",
            name="forgetful-picker",
            target=picker,
            summary="The twin of adaptive-picker with no memory.",
            params={"remembers": False},
        ),
    ]
