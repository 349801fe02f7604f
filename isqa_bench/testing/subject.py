"""The component to check, with the game, suite and partners that it is checked with."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from isqa_bench_registry.classes import target_of
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import games_of, kinds
from isqa_bench_registry.registries import DATASETS, registry

from ..interfaces.capabilities import supports
from ..interfaces.game import AnyGame
from ..interfaces.loading import game_of
from ..interfaces.metric import RunMetric
from ..interfaces.suite import Source
from ..runner.choices import Choice, Settings, pick_one
from ..runner.options import Spec
from ..runner.plan import flag_values
from ..runner.teams import suite_default

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Subject:
    """A component under test.

    Attributes:
        choice: The component, with its parameters.
        game: The game in which it is checked.
        suite: The suite that supplies the samples. For a dataset, this is `choice` itself.
        source: The values of `--data`, `--split` and `--seed`.
        partners: The agent in each other seat, as requested or else the suite's first default.
        flags: The value of each of the game's flags, as requested or else the suite's median.
        device_name: The value of `--device`.
    """

    choice: Choice
    game: AnyGame
    suite: Choice
    source: Source
    partners: Mapping[str, Choice]
    flags: Mapping[str, float]
    device_name: str | None

    @property
    def kind(self) -> str:
        """The kind of component: a seat's name, "metric", "dataset" or "game"."""
        return self.choice.component.kind

    @property
    def is_run_metric(self) -> bool:
        """Whether it is a metric that queries a run's agents, and so needs a real team."""
        return self.kind == "metric" and supports(target_of(self.choice.component), RunMetric)

    @cached_property
    def device(self) -> "torch.device":
        """The device on which networks run."""
        from ..runner.devices import choose_device

        return choose_device(self.device_name)

    def partner(self, seat: str) -> Choice:
        """Return the agent in another seat, or raise an InputError if there is none."""
        if seat not in self.partners:
            raise InputError(f"the suite {self.suite.name} has no default {seat}: give --{seat}.")
        return self.partners[seat]


def find_subjects(component: object, kind: str | None, suite: object, spec: Spec) -> list[Subject]:
    """Return a subject for each kind that has this component, given as a name, class or object."""
    settings = Settings(spec.settings)
    choices = [_choose(kind, component, settings) for kind in _kinds_of(component, kind)]
    subjects = [_make_subject(choice, suite, spec, settings) for choice in choices]
    settings.refuse_unknown_keys()
    return subjects


def _choose(kind: str, component: object, settings: Settings) -> Choice:
    return settings.single(pick_one(kind, component), "suite" if kind == "dataset" else kind)


def _kinds_of(component: object, requested: str | None) -> list[str]:
    """Return the kinds to check. A class or an object is recognised by its method."""
    methods = {kind: method for kind, method in kinds().items() if method}
    if requested:
        if requested not in methods:
            raise unknown("kind", requested, methods)
        return [requested]
    target = component.get("type") if isinstance(component, Mapping) else component
    if isinstance(target, str):
        if matches := [kind for kind in methods if target in registry(kind)]:
            return matches
        names = {name for kind in methods for name in registry(kind).names()}
        raise unknown("component", target, names)
    for kind, method in methods.items():
        if hasattr(target, method):
            return [kind]
    raise InputError(f"{target!r} has none of the methods {', '.join(methods.values())}.")


def _make_subject(
    choice: Choice, requested_suite: object, spec: Spec, settings: Settings
) -> Subject:
    if choice.unset:
        raise InputError(choice.unset)
    component = choice.component
    if component.kind == "dataset":
        suite = choice
    else:
        suite = _choose("dataset", _suite_for(component, requested_suite), settings)
    game = game_of(suite.component)

    partners = {}
    for seat in game.declaration.seats:
        if seat.kind != component.kind and (agent := _partner(seat.kind, suite.component, spec)):
            partners[seat.kind] = _choose(seat.kind, agent, settings)
    flags = {}
    for flag in (flag for flag in game.declaration.flags if not flag.replaces):
        with suppress(InputError):  # A dataset can be checked without a value for every flag.
            values = sorted(flag_values(spec, suite.component, game, flag.name))
            flags[flag.name] = values[len(values) // 2]
    return Subject(choice, game, suite, spec.source, partners, flags, spec.device)


def _partner(seat: str, suite: Component, spec: Spec) -> object:
    """Return the first agent requested for a seat, or else the suite's first default, or None."""
    agents = spec.agents.get(seat)
    if not agents and seat in suite.defaults:
        agents = suite_default(suite, seat)
    if not agents:
        return None
    return agents[0].split(":")[0] if isinstance(agents[0], str) else agents[0]


def _suite_for(component: Component, requested: object) -> object:
    """Return the requested suite if it is for the component's game, or else the best match."""
    games, needs = games_of(component), set(component.requires)
    if requested and games_of(pick_one("dataset", requested).component)[0] in games:
        return requested
    installed = map(DATASETS.component, DATASETS.names())
    suites = [suite for suite in installed if games_of(suite)[0] in games]
    if not suites:
        raise InputError(f"no suite is installed for the game {games[0]}.")
    default_suites = [registry("game").component(game).defaults.get("suite") for game in games]
    games_meeting_a_need = [games_of(suite) for suite in suites if needs & set(suite.provides)]

    def rank(suite: Component) -> tuple[bool, int, bool, bool]:
        return (
            games_of(suite) not in games_meeting_a_need,
            games.index(games_of(suite)[0]),
            suite.name not in default_suites,
            bool(component.unmet_requirements([suite])),
        )

    return min(suites, key=rank).name
