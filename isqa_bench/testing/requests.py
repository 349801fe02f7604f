"""From what was asked for to the reports on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isqa_bench_registry.component import KINDS
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.registries import REGISTRIES

from ..games import other_game
from ..games.isqa.samples import Source
from ..runner.choices import Choice, Settings
from ..runner.data import Data, open_suite
from ..runner.metrics import game_of
from ..runner.picks import pick_one
from ..runner.plan import obstacle, suite_default
from .imports import light_import
from .verdicts import Verdicts

_GAMES = 4


@dataclass(frozen=True)
class Request:
    component: Any
    kind: str | None
    settings: Mapping[str, Sequence[Any]]
    receiver: Any
    suite: Any
    data: Path | None
    split: str | None
    budget: float | None
    device: str | None


@dataclass(frozen=True)
class Report:
    title: str
    verdicts: Verdicts


def inspect(request: Request) -> list[Report]:
    """A report for each kind that has a component of that name."""
    settings = Settings(request.settings)
    chosen = [
        settings.single(pick_one(kind, request.component), "suite" if kind == "dataset" else kind)
        for kind in _kinds(request.component, request.kind)
    ]
    suite = settings.single(pick_one("dataset", request.suite), "suite")
    receiver = None
    if any(each.component.kind == "feedback" for each in chosen):
        wanted = request.receiver or suite_default(suite.component, "receiver")[0]
        receiver = settings.single(pick_one("receiver", wanted), "receiver")
    settings.refuse_leftovers()
    return [
        Report(
            f"{each.component.kind} {each.name}",
            {**_behaviour(each, request, suite, receiver), "light import": light_import(each)},
        )
        for each in chosen
    ]


def _kinds(component: Any, kind: str | None) -> list[str]:
    if kind:
        if kind not in KINDS:
            raise unknown("kind", kind, KINDS)
        return [kind]
    wanted = component.get("type") if isinstance(component, Mapping) else component
    if isinstance(wanted, str):
        if kinds := [each for each in KINDS if wanted in REGISTRIES[each]]:
            return kinds
        raise unknown("component", wanted, {n for each in KINDS for n in REGISTRIES[each].names()})
    if kinds := [each for each, method in KINDS.items() if hasattr(wanted, method)]:
        return kinds[:1]
    raise InputError(f"{wanted!r} has none of the methods {', '.join(KINDS.values())}.")


def _behaviour(
    choice: Choice, request: Request, suite: Choice, receiver: Choice | None
) -> Verdicts:
    from ..runner.devices import choose_device
    from ..runner.loading import keeping_modes
    from .behaviour import check_behaviour
    from .subjects import SUBJECTS, Stage
    from .suites import check_suite

    kind, source = choice.component.kind, Source(data=request.data, split=request.split)
    if choice.unset:
        raise InputError(choice.unset)
    if other := other_game(game_of(choice.component), "checks"):
        verdicts: Verdicts = other.check(choice, source, choose_device(request.device))
        return verdicts
    if kind == "dataset":
        return check_suite(choice, source)
    if kind == "feedback" and receiver:
        nobody = pick_one("sender", {"lines": object()})
        if reason := obstacle(suite.component, (nobody, receiver, choice)):
            raise InputError(f"{reason} Choose a receiver with --receiver.")
    data = Data(open_suite(suite, source), 4 * _GAMES, suite.name)
    samples = list({each.image_id: each for each in reversed(data.samples)}.values())[-_GAMES:]
    budgets = sorted(suite.component.defaults.get("budgets", [0.03]))
    budget = budgets[len(budgets) // 2] if request.budget is None else request.budget
    stage = Stage(data, samples, budget, choose_device(request.device), receiver)
    with keeping_modes(filter(None, (choice, receiver))):
        return check_behaviour(SUBJECTS[kind](choice, stage))
