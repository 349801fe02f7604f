"""The rules that a command asks for. Each is as given, or else as a preset or the suite has it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, fields
from itertools import product
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, unknown

from ..interfaces.game import AnyGame
from .choices import Settings
from .lineups import suite_default
from .spec import Spec


def flag_values(spec: Spec, suite: Component, game: AnyGame, name: str) -> Sequence[Any]:
    """As given, or else as the suite or the rules have them."""
    [usual] = (each.default for each in fields(game.rules) if each.name == name)
    key = name if name in suite.defaults else f"{name.removesuffix('s')}s"
    if key in suite.defaults or usual is MISSING:
        return spec.flags.get(name) or suite_default(suite, key, name)
    return spec.flags.get(name) or [usual]


def all_rules(spec: Spec, suite: Component, game: AnyGame, settings: Settings) -> Iterator[Any]:
    given = {}
    for flag in game.declaration.flags:
        own = [*map(flag.checked, settings.values(f"rules.{flag.name}", flag.type))]
        if own and spec.flags.get(flag.name):
            raise InputError(f"give --{flag.name} or --set rules.{flag.name}, not both.")
        given[flag.name] = own or spec.flags.get(flag.name)
    others = [each.name for each in fields(game.rules) if each.name not in given]
    for preset in _presets(game, settings):
        flags = {
            name: own
            or ([preset[name]] if name in preset else flag_values(spec, suite, game, name))
            for name, own in given.items()
        }
        for values in product(*flags.values()):
            base = game.rules(**{**preset, **dict(zip(flags, values, strict=True))})
            yield from settings.rules(base, others)


def _presets(game: AnyGame, settings: Settings) -> list[Mapping[str, object]]:
    names = settings.values("rules.preset", str) if game.presets else []
    for name in (each for each in names if each not in game.presets):
        raise unknown("preset of the rules", name, game.presets)
    return [game.presets[name] for name in names] or [{}]
