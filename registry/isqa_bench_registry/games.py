"""The installed games, and the kinds of component that follow from their seats."""

from collections.abc import Iterable

from .component import Component
from .errors import InputError
from .registries import GAMES
from .seats import Flag, Seat

DEFAULT_GAME = "isqa"  # of a suite or a metric that names none


def declared_games() -> list[Component]:
    """The default one comes first."""
    return sorted(map(GAMES.component, GAMES.names()), key=lambda each: each.name != DEFAULT_GAME)


def declared_game(name: str, package: str | None = None, user: object = None) -> Component:
    """`user` is the run or board that needs it, and `package` the one that this recorded."""
    if name not in GAMES:
        advice = f"Install the package {package}" if package else "Give its file with --plugin"
        whose = f"{user}: its game" if user else "the game"
        raise InputError(f"{whose} {name} is not installed. {advice}.")
    return GAMES.component(name)


def all_seats() -> dict[str, Seat]:
    """By kind, each as the first game that has it declares it."""
    found: dict[str, Seat] = {}
    for seat in (seat for game in declared_games() for seat in game.seats):
        found.setdefault(seat.kind, seat)
    return found


def player_kinds() -> list[str]:
    seats = (seat for game in declared_games() for seat in game.seats)
    return list(dict.fromkeys(seat.kind for seat in seats if seat.plays))


def all_flags() -> dict[str, Flag]:
    return {flag.name: flag for game in reversed(declared_games()) for flag in game.flags}


def kinds() -> dict[str, str]:
    """Every kind of component, with the method by which an object of it is known."""
    core = {"metric": "measure", "dataset": "samples", "recipe": "", "game": "frames"}
    return {kind: seat.method for kind, seat in all_seats().items()} | core


def games_of(component: Component) -> list[str]:
    """A player's are those with its seat. A suite names its game, and a metric one or several."""
    if component.kind == "game":
        return [component.name]
    if component.kind in all_seats():
        return [g.name for g in declared_games() if component.kind in {s.kind for s in g.seats}]
    named = component.defaults.get("game", DEFAULT_GAME)
    return [named] if isinstance(named, str) else list(named)


def places_in(game: Component, names: Iterable[str]) -> list[str]:
    """Those of a row's or a manifest's keys that are places in the game's teams, in their order."""
    names = list(names)
    return [place for seat in game.seats if seat.plays for place in seat.places_among(names)]
