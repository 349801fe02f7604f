"""ISQA's datasets, agents, metrics and recipes. Each method is one folder under its kind."""

from isqa_bench import Component, hookimpl

from . import chat, datasets, detectors, feedback, metrics, receivers, recipes, senders


@hookimpl
def isqa_bench_components() -> list[Component]:
    """Declare everything that ships for ISQA."""
    return [
        *chat.components(),
        *datasets.components(),
        *detectors.components(),
        *feedback.components(),
        *metrics.components(),
        *receivers.components(),
        *recipes.components(),
        *senders.components(),
    ]
