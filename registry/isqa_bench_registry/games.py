"""The installed games, and the kinds of component that their seats define."""

from collections.abc import Iterable

from .component import Component
from .errors import InputError
from .registries import GAMES
from .seats import Flag, Seat

# The game of a suite or a metric that names none. Listings also put it first.
DEFAULT_GAME = "isqa"

# The kinds that exist in every game, each with the method that its instances must have.
_CORE_KINDS = {"metric": "measure", "dataset": "samples", "recipe": "", "game": "frames"}


def declared_games() -> list[Component]:
    """Return the installed games, with the default game first."""
    return sorted(GAMES.components(), key=lambda game: game.name != DEFAULT_GAME)


def declared_game(name: str, package: str | None = None, user: object = None) -> Component:
    """Return a game's declaration, or raise an InputError that says how to install it.

    `user` is the run or the leaderboard that needs the game, and `package` is what that recorded.
    """
    if name not in GAMES:
        whose = f"{user}: its game" if user else "the game"
        raise InputError(f"{whose} {name} is not installed. {install_advice(package)}.")
    return GAMES.component(name)


def install_advice(package: str | None) -> str:
    """Say how to get a missing component, given the package that was recorded for it, if any."""
    return f"Install the package {package}" if package else "Give its file with --plugin"


def all_seats() -> dict[str, Seat]:
    """Return every game's seats by kind. Where games share a kind, the first game's seat wins."""
    seats: dict[str, Seat] = {}
    for game in declared_games():
        for seat in game.seats:
            seats.setdefault(seat.kind, seat)
    return seats


def agent_kinds() -> list[str]:
    """Return the kinds of agent that have a place in some game's teams."""
    seats = (seat for game in declared_games() for seat in game.seats)
    return list(dict.fromkeys(seat.kind for seat in seats if seat.plays))


def all_flags() -> dict[str, Flag]:
    """Return every game's flags by name. Where games share a name, the first game's flag wins."""
    return {flag.name: flag for game in reversed(declared_games()) for flag in game.flags}


def kinds() -> dict[str, str]:
    """Return every kind of component, with the method that its instances must have."""
    return {kind: seat.method for kind, seat in all_seats().items()} | _CORE_KINDS


def games_with_seat(kind: str) -> list[Component]:
    """Return the installed games that have a seat of this kind."""
    return [game for game in declared_games() if any(seat.kind == kind for seat in game.seats)]


def games_of(component: Component) -> list[str]:
    """Return the names of the games that a component is for.

    An agent is for every game that has its seat. Other components name theirs in `defaults`.
    A metric is also for the variants of its games, and for any game that lists it as shared.
    """
    if component.kind == "game":
        return [component.name]
    if games := games_with_seat(component.kind):
        return [game.name for game in games]
    named = component.known_defaults.get("game", DEFAULT_GAME)
    names = [named] if isinstance(named, str) else list(named)
    if component.kind != "metric":
        return names
    if names == ["any"]:
        return sorted((game.name for game in declared_games()), key=DEFAULT_GAME.__ne__)
    borrowers = [
        game.name
        for game in declared_games()
        if game.known_defaults.get("variant_of") in names
        or component.name in game.known_defaults.get("shared_metrics", ())
    ]
    return list(dict.fromkeys([*names, *borrowers]))


def places_in(game: Component, names: Iterable[str]) -> list[str]:
    """Return the keys of a row or a manifest that are places in a team, in the seats' order."""
    names = list(names)
    return [place for seat in game.seats if seat.plays for place in seat.places_among(names)]
