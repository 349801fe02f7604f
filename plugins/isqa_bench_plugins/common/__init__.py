"""Encoders and helpers that plugins share, and the agents and metrics of several games."""

from isqa_bench import Component, hookimpl

from . import blip, chat, fitted, images, metrics, team


@hookimpl
def isqa_bench_components() -> list[Component]:
    """Declare the components that serve more than one game."""
    return [
        *_baseline_senders(),
        *fitted.components(),
        *images.components(),
        *blip.components(),
        *chat.components(),
        *metrics.components(),
        *team.components(),
    ]


def _baseline_senders() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="edges",
            target=f"{__name__}.baselines:Edges",
            summary="Sends the darkest pixels of a classical line filter's drawing.",
        ),
        Component(
            kind="sender",
            name="blank",
            target=f"{__name__}.baselines:Blank",
            summary="A control that draws nothing.",
            provides=("control",),
        ),
        Component(
            kind="sender",
            name="random",
            target=f"{__name__}.baselines:RandomPixels",
            summary="A control that sends random pixels of the line drawing.",
            provides=("control",),
        ),
        Component(
            kind="sender",
            name="unlimited",
            target=f"{__name__}.baselines:Edges",
            summary="An upper bound that sends the whole line drawing at any budget.",
            provides=("control", "unlimited"),
            requires=("one-round",),
        ),
    ]
