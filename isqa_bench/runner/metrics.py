"""Which metrics a command measures."""

from collections.abc import Sequence
from typing import Any

from isqa_bench_registry.component import GAMES, Component
from isqa_bench_registry.errors import InputError

from ..games import ISQA, other_game
from .choices import Choice, Settings
from .picks import pick, pick_one
from .spec import Spec

_METRICS = ("accuracy", "cost", "bits")


def game_of(component: Component) -> str:
    """A suite or a metric says which it is for."""
    return str(GAMES.get(component.kind) or component.defaults.get("game", ISQA))


def suite_metrics(
    spec: Spec, suite: Component, settings: Settings
) -> tuple[list[Choice], dict[str, Choice]]:
    """The suite's own metrics always stand. `--metric` replaces its judges."""
    judges = spec.metrics or suite.defaults.get("judges", ())
    wanted = [*standing_metrics(suite), *judges]
    return choose_metrics(wanted, settings, spec.long_lived, game_of(suite))


def standing_metrics(suite: Component) -> Sequence[str]:
    """Those that it names, or else its game's."""
    other = other_game(game_of(suite), "running")
    usual: Sequence[str] = other.METRICS if other else _METRICS
    return suite.defaults.get("metrics") or usual


def choose_metrics(
    wanted: Sequence[Any], settings: Settings, long_lived: bool, game: str
) -> tuple[list[Choice], dict[str, Choice]]:
    """The metrics, of which a later replaces an earlier of its name, and their fallbacks."""
    picked = {}
    for each in pick("metric", wanted, long_lived):
        if game_of(each.component) == game:
            picked[each.name] = each
        elif not each.optional:
            raise InputError(
                f"the metric {each.name} is for {game_of(each.component)}, not {game}. A metric "
                f"of your own says so with defaults = {{'game': '{game}'}}."
            )
    metrics = [settings.single(each, "metric") for each in picked.values()]
    fallbacks = {
        each.name: settings.single(pick_one("metric", name), "metric")
        for each in metrics
        if (name := each.component.defaults.get("fallback"))
    }
    return metrics, fallbacks
