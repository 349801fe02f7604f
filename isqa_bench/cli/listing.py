"""List the players of both games, and the metrics, suites and recipes that are installed."""

import argparse
import json
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.discovery import discover
from isqa_bench_registry.registries import REGISTRIES

from . import options

_HEADINGS = {"dataset": "suites"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the declarations as JSON")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    kinds = {
        kind: [registry.component(name) for name in registry.names()]
        for kind, registry in REGISTRIES.items()
    }
    components = [component for each in kinds.values() for component in each]
    broken = discover()
    if args.json:
        listing = {"components": [_declaration(each) for each in components], "broken": broken}
        print(json.dumps(listing, indent=1, default=repr))
        return 0
    width = max((len(component.name) for component in components), default=0)
    for kind, members in kinds.items():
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
    return f" [{', '.join(params)}]" if params else ""


def _declaration(component: Component) -> dict[str, Any]:
    names = ("kind", "name", "version", "summary", "params", "provides", "requires")
    weights = component.weights
    return {
        **{name: getattr(component, name) for name in names},
        "weights": weights and {"sha256": weights.sha256, "trained_on": weights.trained_on},
    }
