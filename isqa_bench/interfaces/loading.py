"""Loading a game's `GameSpec` from its declaration, and checking that it is complete."""

from dataclasses import fields, is_dataclass, replace

from isqa_bench_registry.classes import describe_at, target_of
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, IsqaError, unknown
from isqa_bench_registry.games import declared_game, declared_games, games_of
from isqa_bench_registry.registries import DATASETS, METRICS

from .game import AnyGame, GameSpec
from .presentation import Wording

_games: dict[str, AnyGame] = {}


def load_game(name: str) -> AnyGame:
    """Return the game of this name. A class that is not a `GameSpec` gets its defaults too."""
    declaration = declared_game(name)
    if name not in _games or _games[name].declaration is not declaration:
        try:
            target = target_of(declaration)
            bases = (target,) if GameSpec in target.__mro__ else (target, GameSpec)
            game: AnyGame = type(target)(target.__name__, bases, {"declaration": declaration})()
        except (Exception, SystemExit) as error:
            cause = describe_at(error, declaration)
            raise IsqaError(f"the game {name} could not be built: {cause}.") from error
        _check_members(game)
        _check_rules(game)
        _games[name] = game
    return _games[name]


def game_of(component: Component) -> AnyGame:
    """Return a suite's game, or the first game that an agent or a metric is for."""
    return load_game(games_of(component)[0])


def wording_of(game: AnyGame, suite: str) -> Wording:
    """Return a game's words, with those that a suite replaces, if that suite is installed."""
    own = DATASETS.component(suite).known_defaults.get("wording", {}) if suite in DATASETS else {}
    return replace(game.wording, **own)


def working_games() -> tuple[list[AnyGame], dict[str, str]]:
    """Return the games that load, and for each other game's name why it does not."""
    games, broken = [], {}
    for declaration in declared_games():
        try:
            games.append(load_game(declaration.name))
        except IsqaError as error:
            broken[declaration.name] = str(error)
    return games, broken


def require_ranking(game: AnyGame) -> None:
    """Raise an InputError unless the metric that ranks the game is installed.

    This is checked before play and not on loading, since stored runs open without their metrics.
    """
    if (metric := game.ranking.metric) not in METRICS:
        cause = unknown("metric", metric, METRICS.names())
        raise InputError(f"the game {game.declaration.name} cannot be ranked: {cause}")


def _check_members(game: AnyGame) -> None:
    def overrides(method: str) -> bool:
        return getattr(type(game), method) is not getattr(GameSpec, method)

    names = ("rules", "episode", "ranking")
    missing = [f"attribute {name}" for name in names if not hasattr(game, name)]
    if not overrides("frames"):
        missing.append("method frames")
    if not (overrides("play") or overrides("table")):
        missing.append("method play")
    if missing:
        raise InputError(
            f"the game {game.declaration.name} needs the {missing[0]}: see "
            "help(isqa_bench.GameSpec)."
        )


def _check_rules(game: AnyGame) -> None:
    who = f"the game {game.declaration.name}"
    if not is_dataclass(game.rules):
        raise InputError(f"{who} needs a dataclass as its rules.")
    flags = {flag.name for flag in game.declaration.flags}
    if stray := flags - {field.name for field in fields(game.rules)}:
        raise InputError(f"{who} has the flag {min(stray)}, which is not a field of its rules.")
    if game.ranking.axis not in (None, *flags):
        raise InputError(f"{who} ranks over {game.ranking.axis}, which is not one of its flags.")
