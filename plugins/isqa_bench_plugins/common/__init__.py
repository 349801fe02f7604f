"""Encoders and helpers that plugins share, and the agents and metrics of several games."""

from isqa_bench import Component, hookimpl

from . import baselines, blip, metrics, team


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [*baselines.components(), *blip.components(), *metrics.components(), *team.components()]
