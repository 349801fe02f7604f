"""The rules that a command asks for."""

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


def all_rules(spec: Spec, suite: Component, game: AnyGame, settings: Settings) -> Iterator[Any]:
    """Yield each set of rules that a command asks for.

    A rule has the values that the command gives, or else that of `rules.preset`, or else the
    suite's defaults, or else the game's default.
    """
    explicit = {}
    for flag in game.declaration.flags:
        values = [flag.checked(value) for value in settings.values(f"rules.{flag.name}", flag.type)]
        if values and spec.flags.get(flag.name):
            raise InputError(f"give --{flag.name} or --set rules.{flag.name}, not both.")
        explicit[flag.name] = values or spec.flags.get(flag.name)
    other_rules = [rule.name for rule in fields(game.rules) if rule.name not in explicit]
    for preset in _rule_presets(game, settings):
        axes = {
            name: values
            or ([preset[name]] if name in preset else flag_values(spec, suite, game, name))
            for name, values in explicit.items()
        }
        for point in product(*axes.values()):
            base = game.rules(**{**preset, **dict(zip(axes, point, strict=True))})
            yield from settings.rules(base, other_rules)


def flag_values(spec: Spec, suite: Component, game: AnyGame, name: str) -> Sequence[Any]:
    """Return a flag's values: the command's, or else the suite's, or else the game's default."""
    if values := spec.flags.get(name):
        return values
    [default] = (rule.default for rule in fields(game.rules) if rule.name == name)
    key = "budgets" if name == "budget" and name not in suite.defaults else name  # see `Defaults`
    if key in suite.defaults or default is MISSING:
        return suite_default(suite, key, name)
    return [default]


def _rule_presets(game: AnyGame, settings: Settings) -> list[Mapping[str, object]]:
    names = settings.values("rules.preset", str) if game.presets else []
    for name in names:
        if name not in game.presets:
            raise unknown("preset of the rules", name, game.presets)
    return [game.presets[name] for name in names] or [{}]
