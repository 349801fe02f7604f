"""From what was asked for to the verdicts on it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from isqa_bench_registry.classes import target_of
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import games_of, kinds
from isqa_bench_registry.registries import DATASETS, registry

from ..interfaces.capabilities import able
from ..interfaces.loading import game_of
from ..interfaces.metric import RunMetric
from ..runner.choices import Choice, Settings
from ..runner.lineups import suite_default
from ..runner.picks import pick_one
from ..runner.rules import flag_values
from ..runner.spec import Spec
from .imports import light_import
from .subject import HasOwnChecks, Subject
from .verdicts import Verdicts


def inspect(component: Any, kind: str | None, suite: Any, spec: Spec) -> dict[str, Verdicts]:
    """For each kind that has a component of that name, under a title."""
    settings = Settings(spec.settings)
    chosen = [
        settings.single(pick_one(each, component), "suite" if each == "dataset" else each)
        for each in _kinds(component, kind)
    ]
    checks = {each: _prepared(each, suite, spec, settings) for each in chosen}
    settings.refuse_leftovers()
    return {
        f"{each.component.kind} {each.name}": {**check(), "light import": light_import(each)}
        for each, check in checks.items()
    }


def _kinds(component: Any, kind: str | None) -> list[str]:
    methods = {each: method for each, method in kinds().items() if method}
    if kind:
        if kind not in methods:
            raise unknown("kind", kind, methods)
        return [kind]
    wanted = component.get("type") if isinstance(component, Mapping) else component
    if isinstance(wanted, str):
        if found := [each for each in methods if wanted in registry(each)]:
            return found
        raise unknown("component", wanted, {n for each in methods for n in registry(each).names()})
    if found := [each for each, method in methods.items() if hasattr(wanted, method)]:
        return found[:1]
    raise InputError(f"{wanted!r} has none of the methods {', '.join(methods.values())}.")


def _prepared(choice: Choice, given: Any, spec: Spec, settings: Settings) -> Callable[[], Verdicts]:
    if choice.unset:
        raise InputError(choice.unset)
    suite = _suite_for(choice, given, settings)
    game, partners, flags = game_of(suite.component), {}, {}
    for seat in game.declaration.seats:
        if seat.kind != choice.component.kind and (
            wanted := spec.players.get(seat.kind)
            or (seat.kind in suite.component.defaults and suite_default(suite.component, seat.kind))
        ):
            first = wanted[0].split(":")[0] if isinstance(wanted[0], str) else wanted[0]
            partners[seat.kind] = settings.single(pick_one(seat.kind, first), seat.kind)
    for flag in game.declaration.flags:
        with suppress(InputError):  # the checks of a suite need none
            values = sorted(flag_values(spec, suite.component, game, flag.name))
            flags[flag.name] = values[len(values) // 2]

    def check() -> Verdicts:
        from ..runner.devices import choose_device, exact_float32
        from .playthrough import check_by_playing, check_suite

        device = choose_device(spec.device)
        subject = Subject(choice, game, suite, spec.source, partners, flags, device)
        needs_games = choice.component.kind == "metric" and able(
            target_of(choice.component), RunMetric
        )
        with exact_float32():
            if able(game, HasOwnChecks) and not needs_games:
                return game.check(subject)
            return check_suite(subject) if choice is suite else check_by_playing(subject)

    return check


def _suite_for(choice: Choice, given: Any, settings: Settings) -> Choice:
    """That given, if it is of the component's game, or else the first that can play it."""
    if choice.component.kind == "dataset":
        return choice
    games, needs = games_of(choice.component), set(choice.component.requires)
    if not given or games_of(pick_one("dataset", given).component)[0] not in games:
        suites = [
            each for each in map(DATASETS.component, DATASETS.names()) if games_of(each)[0] in games
        ]
        usual = [registry("game").component(each).defaults.get("suite") for each in games]
        own = [each for each in suites if needs & set(each.provides)]
        suites.sort(
            key=lambda each: (
                games_of(each) not in map(games_of, own),
                games.index(games_of(each)[0]),
                each.name not in usual,
                not needs <= set(each.provides),
            )
        )
        if not suites:
            raise InputError(f"no suite is installed for the game {games[0]}.")
        given = suites[0].name
    return settings.single(pick_one("dataset", given), "suite")
