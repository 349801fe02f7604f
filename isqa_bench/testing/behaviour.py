"""The checks on whatever is called with a batch: players, detectors and metrics."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..games.isqa.channel import Foul, OutOfRange, Overspent
from ..games.isqa.rules import Rules
from .likeness import difference, mutation
from .subjects import Parts, Probe, Sender, Subject
from .verdicts import NOT_REACHED, PASSED, Failed, Skipped, Verdicts, failure, verdict_of

Setting = Callable[[int], tuple[Sequence[Rules], Tensor]]

_BROKEN_BY: dict[type, str] = {Overspent: "budget", OutOfRange: "ranges", Foul: "shapes"}


@torch.no_grad()
def check_behaviour(subject: Subject) -> Verdicts:
    trial, component = _Trial(subject), subject.choice.component
    first = ["runs", "shapes", "ranges", *["budget"] * subject.has_budget]
    later = {
        "no mutation": trial.no_mutation,
        "blank input": lambda: trial.withstand(subject.stage.blank, "on a white or black image"),
        "seeds": trial.seeds,
        "earlier episodes": trial.earlier_episodes,
        "batch": trial.batch,
        **({"prepare": trial.prepare} if isinstance(subject, Sender) else {}),
    }
    try:
        trial.begin()
    except (InputError, Unavailable):
        raise
    except Skipped as refusal:
        raise InputError(str(refusal.__cause__)) from None
    except Exception as error:
        foul = _foul(error)
        name = _BROKEN_BY.get(type(foul), "runs")
        verdict = f"failed: it {foul}" if foul else failure(error, component)
        return {**dict.fromkeys([*first, *later], NOT_REACHED), name: verdict}
    verdicts = dict.fromkeys(first, PASSED)
    if subject.has_budget:
        setting = "at budgets from no pixel to all"
        verdicts["budget"] = verdict_of(
            lambda: trial.withstand(subject.stage.extreme, setting), component
        )
    for name, check in later.items():
        # A result that never repeats would fail every comparison.
        unsteady = any(
            verdicts.get(each, PASSED) != PASSED for each in ("seeds", "earlier episodes")
        )
        verdicts[name] = NOT_REACHED if unsteady else verdict_of(check, component)
    return verdicts


class _Trial:
    """Keeps the calls of one ordinary game, to make them again in other circumstances."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._calls: list[tuple[Probe, list[Parts]]] = []
        self._mutated: list[str] = []

    def begin(self) -> None:
        self._instance = self._subject.build()
        self._exercise(self._subject.stage.ordinary, self._calls)

    def withstand(self, setting: Setting, where: str) -> None:
        try:
            self._exercise(setting, [])
        except Exception as error:
            if foul := _foul(error):
                raise Failed(f"{where}, it {foul}") from error
            raise

    def no_mutation(self) -> None:
        if self._mutated:
            raise Failed(f"it changed {self._mutated[0]} in place: work on a copy")

    def seeds(self) -> None:
        fresh = self._subject.build()
        for probe, parts in self._calls:
            if part := self._differs(fresh, probe, parts, range(probe.size), ambient=1):
                raise Failed(
                    f"the same input gave another {part}: draw random numbers from a view's seed"
                )

    def earlier_episodes(self) -> None:
        """After the games on blank images, and again after those at other budgets."""
        self._repeat_last_round_first()
        if self._subject.has_budget:
            with suppress(Exception):  # which the check of the budget has reported
                self._exercise(self._subject.stage.extreme, [])
            self._repeat_last_round_first()

    def _repeat_last_round_first(self) -> None:
        for probe, parts in reversed(self._calls):
            if part := self._differs(self._instance, probe, parts, range(probe.size)):
                raise Failed(
                    f"after other games the same input gave another {part}: keep nothing on self, "
                    "and return it as the move's state"
                )

    def batch(self) -> None:
        for probe, parts in self._calls:
            last, *others = reversed(range(probe.size))
            for rows in filter(None, ([last], others)):
                if part := self._differs(self._instance, probe, parts, rows):
                    raise Failed(f"an episode got another {part} beside other episodes")

    def prepare(self) -> None:
        if not hasattr(self._instance, "prepare"):
            raise Skipped("it has no prepare")
        for probe, parts in self._calls:
            with _ambient(0):
                drawing = self._instance.draw(probe.make(range(probe.size)))
            unprepared = self._subject.parts(probe.make(range(probe.size)), drawing)
            if any(map(difference, parts, unprepared)):
                raise Failed("it draws otherwise when view.prepared is None, as it is in training")

    def _exercise(self, setting: Setting, calls: list[tuple[Probe, list[Parts]]]) -> None:
        def ask(probe: Probe) -> Any:
            given, kept = (probe.make(range(probe.size)) for _ in range(2))
            with _ambient(0):
                result = self._subject.call(self._instance, given)
            self._mutated += filter(None, [mutation(kept, given)])
            calls.append((probe, self._subject.parts(kept, result)))
            return result

        self._subject.exercise(self._instance, *setting(self._subject.rounds), ask)

    def _differs(
        self, instance: Any, probe: Probe, parts: list[Parts], rows: Sequence[int], ambient: int = 0
    ) -> str | None:
        with _ambient(ambient):
            result = self._subject.call(instance, probe.make(rows))
        again = self._subject.parts(probe.make(rows), result)
        return next(filter(None, map(difference, (parts[row] for row in rows), again)), None)


def _foul(error: BaseException) -> Foul | None:
    """The referee's own errors wrap one."""
    cause = error.__cause__ if isinstance(error, IsqaError) else error
    return cause if isinstance(cause, Foul) else None


@contextmanager
def _ambient(seed: int) -> Iterator[None]:
    """Sets the global generators, on which no result may depend, and puts them back."""
    python, numpy = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)
