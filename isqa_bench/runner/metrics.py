"""Which metrics a command measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import games_of

from ..interfaces.loading import game_of, require_ranking
from .choices import Choice, Settings
from .picks import pick, pick_one
from .spec import Spec


@dataclass(frozen=True)
class Metrics:
    """`fallbacks` maps a metric to the one that is also reported when the first is unavailable."""

    wanted: Sequence[Choice]
    fallbacks: Mapping[str, Choice] = field(default_factory=dict)


def suite_metrics(spec: Spec, suite: Component, settings: Settings) -> Metrics:
    """The suite's own metrics always stand. `--metric` replaces its judges."""
    require_ranking(game_of(suite))
    wanted = [*standing_metrics(suite), *(spec.metrics or suite.defaults.get("judges", ()))]
    return choose_metrics(replace(spec, metrics=wanted), games_of(suite)[0], settings)


def standing_metrics(suite: Component) -> Sequence[str]:
    """Those that it names, or else its game's, and those that its game `always` has."""
    game = game_of(suite)
    usual = game.declaration.defaults.get("metrics") or [game.ranking.metric]
    return [*(suite.defaults.get("metrics") or usual), *game.declaration.defaults.get("always", ())]


def choose_metrics(spec: Spec, game: str, settings: Settings) -> Metrics:
    """A later metric replaces an earlier of its name."""
    picked = {}
    for each in pick("metric", spec.metrics, spec.long_lived):
        if game in games_of(each.component):
            picked[each.name] = each
        elif not each.optional:
            own = (e.name for e in pick("metric", ["all"]) if game in games_of(e.component))
            raise InputError(
                f"the metric {each.name} is for {' and '.join(games_of(each.component))}, not "
                f"{game}. A metric of your own says so with defaults = {{'game': '{game}'}}, "
                f"or names several games in a tuple. For {game} there are: {', '.join(own)}."
            )
    if spec.reference:
        _check_reference(spec.reference, game, [*picked.values()])

    def settled(metric: Choice) -> Choice:
        return _referring(settings.single(metric, "metric"), spec.reference)

    names: dict[str, Any] = {n: e.component.defaults.get("fallback") for n, e in picked.items()}
    fallbacks = {name: settled(pick_one("metric", each)) for name, each in names.items() if each}
    return Metrics([*map(settled, picked.values())], fallbacks)


def _check_reference(reference: Path, game: str, picked: Sequence[Choice]) -> None:
    known = [each for each in (*picked, *pick("metric", ["all"])) if "reference" in each.params]
    if not any(game in games_of(each.component) for each in known):
        raise InputError(f"--reference is not for the game {game}, whose metrics take none.")
    if not reference.exists():
        raise InputError(f"--reference {reference}: no such file or folder.")


def _referring(metric: Choice, reference: Path | None) -> Choice:
    """A metric that takes a reference and gets none will load no model."""
    if metric.params.get("reference", ...) is not None:
        return metric
    if reference:
        return metric.with_settings({"reference": str(reference)})
    return replace(metric, component=replace(metric.component, downloads={}))
