"""What a team's config comes to: its game, its rules and its recipe. No player is imported."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import player_kinds
from isqa_bench_registry.registries import DATASETS, registry

from ..interfaces.capabilities import able
from ..interfaces.game import AnyGame
from ..interfaces.learning import TrainableGame
from ..interfaces.loading import game_of
from ..runner.choices import Settings
from ..runner.lineups import suite_default
from ..runner.rules import all_rules
from ..runner.spec import Spec
from .config import default_config


def for_suite(recipe: Component, name: str, keys: Iterable[str]) -> Component:
    """The recipe `team`, with the seats and defaults of this suite's game. `keys` are those set."""
    suite = DATASETS.component(name)
    game = game_of(suite)
    if not able(game_of(suite), TrainableGame):
        raise InputError(
            f"the game {game.declaration.name} has no gradients to train a team by: see "
            "help(isqa_bench.TrainableGame)."
        )
    seats = seats_of(game)
    for key in (each for each in keys if each in player_kinds() and each not in seats):
        raise InputError(
            f"--{key} is not for the suite {name}, whose game is {game.declaration.name}. Choose "
            "another with --suite."
        )
    settings: dict[str, object] = {}
    for seat in seats:
        usual = suite_default(suite, seat)[0] if seat in suite.defaults else None
        settings |= {seat: usual, f"{seat}_params": {}, f"{seat}_summary": None}
    settings |= game.declaration.defaults.get("training", {})
    return replace(
        recipe,
        uses={**recipe.uses, **{seat: seat for seat in seats}},
        types={**recipe.types, **{f"{seat}_summary": str | None for seat in seats}},
        defaults={**recipe.defaults, "settings": settings, "seats": seats},
    )


def with_suites_partners(recipe: Component, name: str) -> Component:
    """Return the recipe, with the suite's own partner for each that cannot play this suite."""
    suite, config = DATASETS.component(name), default_config(recipe)
    settings = dict(recipe.defaults.get("settings", {}))
    for key, kind in recipe.uses.items():
        if key in suite.defaults and config[key] and name != config["suite"]:
            needs = registry(kind).component(config[key]).requires
            if {*needs} & {*DATASETS.component(config["suite"]).provides} - {*suite.provides}:
                settings[key] = suite_default(suite, key)[0]
    return replace(recipe, defaults={**recipe.defaults, "settings": settings})


def seats_of(game: AnyGame) -> list[str]:
    return [each.kind for each in game.declaration.seats if each.plays]


def learning_seats(config: Mapping[str, Any]) -> list[str]:
    """Those that are not frozen."""
    seats, frozen = seats_of(game_of(DATASETS.component(config["suite"]))), config["freeze"]
    frozen = [frozen] if isinstance(frozen, str) else frozen
    for seat in (each for each in frozen if each not in seats):
        raise unknown("seat to freeze", seat, seats)
    return [each for each in seats if each not in frozen]


def rules_of(config: Mapping[str, Any]) -> Any:
    """Of a flag for which the suite has several values, the middle one is taken."""
    game = game_of(suite := DATASETS.component(config["suite"]))
    flags = {
        each.name: [config[each.name]] for each in game.declaration.flags if each.name in config
    }
    settings = Settings({f"rules.{key}": [each] for key, each in config.get("rules", {}).items()})
    found = [*all_rules(Spec(flags=flags), suite, game, settings)]
    settings.refuse_leftovers()
    return found[len(found) // 2]
