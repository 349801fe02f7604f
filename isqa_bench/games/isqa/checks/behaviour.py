"""The checks on whatever is called with a batch: players, detectors and metrics."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from isqa_bench.channel.ink import Foul, OutOfRange, Overspent
from isqa_bench.testing.subject import ambient
from isqa_bench.testing.verdicts import (
    NOT_REACHED,
    PASSED,
    Failed,
    Skipped,
    Verdict,
    Verdicts,
    failure,
    verdict_of,
)
from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..rules import Rules
from .candidates import Candidate, Parts, Probe, SenderCandidate
from .likeness import difference, mutation

Arrangement = Callable[[int], tuple[Sequence[Rules], Tensor]]

_BROKEN_BY: dict[type, str] = {Overspent: "budget", OutOfRange: "ranges", Foul: "shapes"}


@torch.no_grad()
def check_behaviour(candidate: Candidate) -> Verdicts:
    trial, component = _Trial(candidate), candidate.choice.component
    first = ["runs", "shapes", "ranges", *["budget"] * candidate.has_budget]
    later = {
        "no mutation": trial.no_mutation,
        "blank input": lambda: trial.withstand(
            candidate.setting.blank, "on a white or black image"
        ),
        "seeds": trial.seeds,
        "earlier episodes": trial.earlier_episodes,
        "batch": trial.batch,
        **({"prepare": trial.prepare} if isinstance(candidate, SenderCandidate) else {}),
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
        verdict = Verdict("failed", f"it {foul}") if foul else failure(error, component)
        return {**dict.fromkeys([*first, *later], NOT_REACHED), name: verdict}
    verdicts = dict.fromkeys(first, PASSED)
    if candidate.has_budget:
        setting = "at budgets from no pixel to all"
        verdicts["budget"] = verdict_of(
            lambda: trial.withstand(candidate.setting.extreme, setting), component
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

    def __init__(self, candidate: Candidate) -> None:
        self._candidate = candidate
        self._calls: list[tuple[Probe, list[Parts]]] = []
        self._mutated: list[str] = []

    def begin(self) -> None:
        self._instance = self._candidate.build()
        self._exercise(self._candidate.setting.ordinary, self._calls)

    def withstand(self, setting: Arrangement, where: str) -> None:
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
        fresh = self._candidate.build()
        for probe, parts in self._calls:
            if part := self._differs(fresh, probe, parts, range(probe.size), seed=1):
                raise Failed(
                    f"the same input gave another {part}: draw random numbers from a view's seed"
                )

    def earlier_episodes(self) -> None:
        """After the games on blank images, and again after those at other budgets."""
        self._repeat_last_round_first()
        if self._candidate.has_budget:
            with suppress(Exception):  # which the check of the budget has reported
                self._exercise(self._candidate.setting.extreme, [])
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
            with ambient(0):
                drawing = self._instance.draw(probe.make(range(probe.size)))
            unprepared = self._candidate.parts(probe.make(range(probe.size)), drawing)
            if any(map(difference, parts, unprepared)):
                raise Failed("it draws otherwise when view.prepared is None, as it is in training")

    def _exercise(self, setting: Arrangement, calls: list[tuple[Probe, list[Parts]]]) -> None:
        def ask(probe: Probe) -> Any:
            given, kept = (probe.make(range(probe.size)) for _ in range(2))
            with ambient(0):
                result = self._candidate.call(self._instance, given)
            self._mutated += filter(None, [mutation(kept, given)])
            calls.append((probe, self._candidate.parts(kept, result)))
            return result

        self._candidate.exercise(self._instance, *setting(self._candidate.rounds), ask)

    def _differs(
        self, instance: Any, probe: Probe, parts: list[Parts], rows: Sequence[int], seed: int = 0
    ) -> str | None:
        with ambient(seed):
            result = self._candidate.call(instance, probe.make(rows))
        again = self._candidate.parts(probe.make(rows), result)
        return next(filter(None, map(difference, (parts[row] for row in rows), again)), None)


def _foul(error: BaseException) -> Foul | None:
    """The referee's own errors wrap one."""
    cause = error.__cause__ if isinstance(error, IsqaError) else error
    return cause if isinstance(cause, Foul) else None
