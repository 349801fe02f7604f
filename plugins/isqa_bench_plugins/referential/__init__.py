"""The referential game's datasets, agents and metrics.

A sender draws a picture, and a picker chooses it among candidates. An agent of your own returns
`Strokes` or a `Pick`, and a suite of your own gives `Picture`s.
"""

from isqa_bench import Component, hookimpl
from isqa_bench.referential import Pick, Picture, Strokes

from . import agents, datasets, metrics

__all__ = ["Pick", "Picture", "Strokes"]


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [*agents.components(), *datasets.components(), *metrics.components()]
