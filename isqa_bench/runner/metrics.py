"""Choosing the metrics that a command measures."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import games_of
from isqa_bench_registry.registries import METRICS

from ..interfaces.loading import game_of, require_ranking
from ..interfaces.transcripts import USAGE_METRICS
from .choices import Choice, Settings, pick, pick_one
from .language_models import left_out_of_all
from .options import Spec

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Metrics:
    """The metrics to measure, and by name the fallback to measure if one is unavailable."""

    wanted: Sequence[Choice]
    fallbacks: Mapping[str, Choice] = field(default_factory=dict)


def suite_metrics(
    spec: Spec, suite: Component, settings: Settings, added: Sequence[str] = ()
) -> Metrics:
    """Return a run's metrics: the required and `added` ones, and `--metric` or else its judges."""
    require_ranking(game_of(suite))
    optional = spec.metrics or suite.known_defaults.get("judges", ())
    ranking, *required = required_metrics(suite)
    invalid, *spent = USAGE_METRICS  # these apply only if an agent asks a language model
    names = [ranking, invalid, *required, *added, *spent, *optional]
    return choose_metrics(replace(spec, metrics=names), games_of(suite)[0], settings)


def required_metrics(suite: Component) -> Sequence[str]:
    """Return the names of the metrics that every run on a suite measures."""
    game = game_of(suite)
    defaults = game.declaration.known_defaults
    names = suite.known_defaults.get("metrics") or defaults.get("metrics") or [game.ranking.metric]
    return [*names, *defaults.get("always", ())]


def choose_metrics(spec: Spec, game: str, settings: Settings) -> Metrics:
    """Resolve a spec's metrics for a game. A later metric replaces an earlier one of its name."""
    picked = {}
    for metric in pick("metric", spec.metrics, spec.long_lived):
        if notice := left_out_of_all(metric):
            log.info("Skipped: %s", notice)
        elif game in games_of(metric.component):
            picked[metric.name] = metric
        elif not metric.optional:
            raise _wrong_game(metric.component, game)
    if spec.reference:
        _check_reference(spec.reference, game, [metric.component for metric in picked.values()])

    def configured(metric: Choice) -> Choice:
        return _with_reference(settings.single(metric, "metric"), spec.reference)

    fallbacks = {
        name: configured(pick_one("metric", fallback))
        for name, metric in picked.items()
        if (fallback := metric.component.known_defaults.get("fallback"))
    }
    return Metrics([configured(metric) for metric in picked.values()], fallbacks)


def _wrong_game(metric: Component, game: str) -> InputError:
    suitable = (other.name for other in METRICS.components() if game in games_of(other))
    return InputError(
        f"the metric {metric.name} is for {' and '.join(games_of(metric))}, not "
        f"{game}. A metric of your own says so with defaults = {{'game': '{game}'}}, "
        f"or names several games in a tuple. For {game} there are: {', '.join(suitable)}."
    )


def _check_reference(reference: Path, game: str, picked: Sequence[Component]) -> None:
    metrics = [*picked, *METRICS.components()]
    if not any("reference" in metric.params and game in games_of(metric) for metric in metrics):
        raise InputError(f"--reference is not for the game {game}, whose metrics take none.")
    if not reference.exists():
        raise InputError(f"--reference {reference}: no such file or folder.")


def _with_reference(metric: Choice, reference: Path | None) -> Choice:
    """Give `--reference` to a metric that needs one. Without it, such a metric loads no model."""
    if "reference" not in metric.params or metric.params["reference"] is not None:
        return metric
    if reference:
        return metric.with_settings({"reference": str(reference)})
    return replace(metric, component=replace(metric.component, downloads={}))
