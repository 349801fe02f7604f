"""List the installed games, each with its suites, agents, metrics and recipes."""

import argparse
import json
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict

from isqa_bench_registry.classes import target_name
from isqa_bench_registry.component import Component
from isqa_bench_registry.discovery import discover
from isqa_bench_registry.errors import InputError, IsqaError, unknown
from isqa_bench_registry.games import declared_games, games_of, kinds
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry

from ..interfaces.loading import load_game
from . import options

_WIDTH = 100
_NAME_WIDTH = 24
_VALUE_WIDTH = 40  # a longer default, such as a prompt, is shortened


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "filters",
        nargs="*",
        metavar="GAME_OR_KIND",
        help="List only this game, such as referential, or this kind, such as sender or suite.",
    )
    parser.add_argument(
        "--all", action="store_true", help="Also list second seeds and untrained networks."
    )
    parser.add_argument("--json", action="store_true", help="Print every declaration as JSON.")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    games, chosen_kinds = _parse_filters(args.filters)
    components = [component for kind in chosen_kinds for component in _installed(kind)]
    if args.filters:
        components = [component for component in components if _games_for(component, games)]
        if not components:
            raise InputError(f"nothing is installed that matches {' and '.join(args.filters)}.")
    broken = _broken_plugins()
    if args.json:
        listing = {"components": [_as_json(component) for component in components]}
        print(json.dumps({**listing, "broken": broken}, indent=1, default=repr))
        return 0

    shown = [component for component in components if args.all or not _is_hidden(component)]
    sections = [list(_game_section(game, games, shown)) for game in games]
    if hidden := len(components) - len(shown):
        sections.append([f"Not shown: {hidden} second seeds and untrained networks. Add --all."])
    if broken:
        causes = [_wrap(f"{plugin}: {cause}", "  ", "    ") for plugin, cause in broken.items()]
        sections.append(["Plugins that did not load", *causes])
    print("\n\n".join("\n".join(section) for section in sections if section))
    return 0


def _parse_filters(filters: Sequence[str]) -> tuple[list[Component], list[str]]:
    """Return the games and the kinds that the filters name, or all where they name none."""
    games = {game.name: game for game in declared_games()}
    kind_names = {name: kind for kind in kinds() for name in (kind, f"{kind}s")}
    kind_names.update(suite="dataset", suites="dataset")
    chosen_games, chosen_kinds = [], []
    for name in dict.fromkeys(filters):
        if name in games:
            chosen_games.append(games[name])
        elif name in kind_names:
            chosen_kinds.append(kind_names[name])
        else:
            raise unknown("game or kind", name, [*games, *kinds(), "suite"])
    return chosen_games or list(games.values()), list(dict.fromkeys(chosen_kinds or kinds()))


def _installed(kind: str) -> list[Component]:
    return [registry(kind).component(name) for name in registry(kind).names()]


def _games_for(component: Component, games: Sequence[Component]) -> list[str]:
    """Return the names of those games in which a component can be used.

    An agent that requires something of its suite, such as strokes, needs a game with such a suite.
    """
    usable = set(games_of(component))
    if component.defaults.get("any_game"):
        usable = {game.name for game in games if "training" in game.defaults}
    for requirement in component.requires:
        suites = [suite for suite in _installed("dataset") if requirement in suite.provides]
        if suites:
            usable &= {game for suite in suites for game in games_of(suite)}
    return [game.name for game in games if game.name in usable]


def _is_hidden(component: Component) -> bool:
    """Return whether a component is an untrained network, or repeats one with a later seed."""
    if "training" in component.requires:
        return True
    weights = component.weights
    if weights is None or not weights.seed:
        return False
    return any(
        other.weights is not None
        and (other.weights.family, other.weights.recipe) == (weights.family, weights.recipe)
        and target_name(other) == target_name(component)
        and (other.weights.seed or 0) < weights.seed
        for other in _installed(component.kind)
    )


def _broken_plugins() -> dict[str, str]:
    """Return the cause for each plugin that did not load, and each outside game that does not."""
    broken = dict(discover())
    for game in declared_games():
        if is_built_in(game):
            continue
        try:
            with redirect_stdout(sys.stderr):
                load_game(game.name)
        except IsqaError as error:
            broken[f"game {game.name}"] = str(error)
    return broken


def _game_section(
    game: Component, games: Sequence[Component], components: Sequence[Component]
) -> Iterator[str]:
    """Yield a game's lines. A component of several games is described under the first of them."""
    usable = [component for component in components if _games_for(component, [game])]
    if not usable:
        return
    seats = " ".join(f"--{seat.kind}" for seat in game.seats if seat.plays)
    yield _wrap(f"{game.name}: {game.summary} [{seats}]", "", "  ")
    for kind in ["dataset", *(seat.kind for seat in game.seats), "metric", "recipe"]:
        members = [component for component in usable if component.kind == kind]
        if members:
            yield "\n  " + ("suites" if kind == "dataset" else f"{kind}s")
        described_above = []
        for component in members:
            if _games_for(component, games)[0] == game.name:
                yield _entry(component)
            else:
                described_above.append(component.name)
        if described_above:
            yield _wrap(f"Described above: {', '.join(described_above)}", "    ", "    ")


def _entry(component: Component) -> str:
    """Return a component's name, its summary and the parameters that `--set` can change."""
    indent = " " * (4 + _NAME_WIDTH)
    fixed = component.weights.trained_for if component.weights else ()
    params = [
        f"{name}={textwrap.shorten(str(value), _VALUE_WIDTH, placeholder='...')}"
        for name, value in component.params.items()
        if name not in fixed
    ]
    text = (
        f"Untrained. {component.summary}" if "training" in component.requires else component.summary
    )
    text += f" [{', '.join(params)}]" if params else ""
    name = f"    {component.name} ".ljust(len(indent))
    if len(name) > len(indent):
        return f"{_wrap(component.name, '    ', '    ')}\n{_wrap(text, indent, indent)}".rstrip()
    return _wrap(text, name, indent) or name.rstrip()


def _wrap(text: str, first: str, rest: str) -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def _as_json(component: Component) -> Mapping[str, object]:
    names = ("kind", "name", "version", "summary", "params", "provides", "requires")
    fields = {name: getattr(component, name) for name in names}
    fields["games"] = _games_for(component, declared_games())
    if component.seats:
        fields["seats"] = [asdict(seat) for seat in component.seats]
    weights = component.weights
    fields["weights"] = weights and {"sha256": weights.sha256, "trained_on": weights.trained_on}
    return fields
