"""List the games, players, metrics, suites and recipes that are installed."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.discovery import discover
from isqa_bench_registry.errors import IsqaError
from isqa_bench_registry.games import kinds
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry

from ..interfaces.loading import load_game
from . import options

_HEADINGS = {"dataset": "suites"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the declarations as JSON")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    every = {kind: [*map(registry(kind).component, registry(kind).names())] for kind in kinds()}
    components = [component for each in every.values() for component in each]
    broken = dict(discover())
    for game in (each for each in every["game"] if not is_built_in(each)):
        try:
            with redirect_stdout(sys.stderr):
                load_game(game.name)
        except IsqaError as error:
            broken[f"game {game.name}"] = str(error)
    if args.json:
        listing = {"components": [_declaration(each) for each in components], "broken": broken}
        print(json.dumps(listing, indent=1, default=repr))
        return 0
    width = max((len(component.name) for component in components), default=0)
    for kind, members in every.items():
        print(_HEADINGS.get(kind, f"{kind}s"))
        for component in members:
            print(f"  {component.name:{width}}  {component.summary}{_settable(component)}")
    if broken:
        print("plugins that did not load")
        for plugin, cause in broken.items():
            print(f"  {plugin}: {cause}")
    return 0


def _settable(component: Component) -> str:
    fixed = component.weights.trained_for if component.weights else ()
    params = [f"{key}={value}" for key, value in component.params.items() if key not in fixed]
    params += [f"--{each.kind}" for each in component.seats if each.plays]
    return f" [{', '.join(params)}]" if params else ""


def _declaration(component: Component) -> dict[str, Any]:
    names = ("kind", "name", "version", "summary", "params", "provides", "requires")
    seats = {"seats": [*map(asdict, component.seats)]} if component.seats else {}
    weights = component.weights
    return {
        **{name: getattr(component, name) for name in names},
        **seats,
        "weights": weights and {"sha256": weights.sha256, "trained_on": weights.trained_on},
    }
