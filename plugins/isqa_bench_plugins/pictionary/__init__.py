"""Pictionary's datasets, agents and metrics. Each method is one folder or file under its kind."""

from isqa_bench import Component, hookimpl

from . import chat, datasets, deciders, drawers, guessers, metrics


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        *chat.components(),
        *datasets.components(),
        *deciders.components(),
        *drawers.components(),
        *guessers.components(),
        *metrics.components(),
    ]
