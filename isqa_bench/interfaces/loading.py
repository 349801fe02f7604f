"""From a game's name to its `GameSpec`."""

from dataclasses import fields, is_dataclass
from typing import Any

from isqa_bench_registry.classes import describe_at, target_of
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, IsqaError, unknown
from isqa_bench_registry.games import declared_game, declared_games, games_of
from isqa_bench_registry.registries import METRICS

from .game import AnyGame, GameSpec

_games: dict[str, AnyGame] = {}


def load_game(name: str) -> AnyGame:
    """A class that does not inherit from `GameSpec` gets its defaults too."""
    declaration = declared_game(name)
    if name not in _games or _games[name].declaration is not declaration:
        try:
            target = target_of(declaration)
            bases = (target,) if GameSpec in target.__mro__ else (target, GameSpec)
            game: Any = type(target)(target.__name__, bases, {"declaration": declaration})()
        except (Exception, SystemExit) as error:
            cause = describe_at(error, declaration)
            raise IsqaError(f"the game {name} could not be built: {cause}.") from error
        _check(game, declaration)
        _games[name] = game
    return _games[name]


def game_of(component: Component) -> AnyGame:
    """A suite's, or the first that a player or a metric is for."""
    return load_game(games_of(component)[0])


def working_games() -> tuple[list[AnyGame], dict[str, str]]:
    """The games that can be built, and by name why each other cannot."""
    games, broken = [], {}
    for each in declared_games():
        try:
            games.append(load_game(each.name))
        except IsqaError as error:
            broken[each.name] = str(error)
    return games, broken


def require_ranking(game: AnyGame) -> None:
    """Before play, and not on loading: stored runs open without their metrics."""
    if (metric := game.ranking.metric) not in METRICS:
        cause = unknown("metric", metric, METRICS.names())
        raise InputError(f"the game {game.declaration.name} cannot be ranked: {cause}")


def _is_default(game: object, method: str) -> bool:
    return getattr(type(game), method) is getattr(GameSpec, method)


def _check(game: Any, declaration: Component) -> None:
    who = f"the game {declaration.name}"
    if lacking := [name for name in ("rules", "episode", "ranking") if not hasattr(game, name)]:
        raise InputError(f"{who} needs the attribute {lacking[0]}: see help(isqa_bench.GameSpec).")
    own = {name for name in ("frames", "play", "table") if not _is_default(game, name)}
    if lacking := [*{"frames"} - own, *["play"] * (not own & {"play", "table"})]:
        raise InputError(f"{who} needs the method {lacking[0]}: see help(isqa_bench.GameSpec).")
    if not is_dataclass(game.rules):
        raise InputError(f"{who} needs a dataclass as its rules.")
    flags = {flag.name for flag in declaration.flags}
    for name in flags - {each.name for each in fields(game.rules)}:
        raise InputError(f"{who} has the flag {name}, which is not a field of its rules.")
    if game.ranking.axis not in (None, *flags):
        raise InputError(f"{who} ranks over {game.ranking.axis}, which is not one of its flags.")
