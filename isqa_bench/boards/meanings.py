"""What a board's columns mean, in a sentence each."""

from dataclasses import dataclass

from isqa_bench_registry.loaded import package_of
from isqa_bench_registry.registries import METRICS

from ..interfaces.game import AnyGame


@dataclass(frozen=True)
class Meaning:
    text: str
    lower_is_better: bool = False


def of_metric(game: AnyGame, column: str) -> Meaning | None:
    """Only of a metric that comes with the game, so that no other plugin changes a page."""
    if (name := column.partition(" (")[0]) not in METRICS:
        return None
    metric = METRICS.component(name)
    if package_of(metric) not in ("isqa-bench", package_of(game.declaration) or ""):
        return None
    return Meaning(metric.summary, metric.defaults.get("better") == "lower")
