"""A harness that records a component's calls in a batch of episodes, and then repeats them.

Repeating single calls shows faults that whole episodes hide, such as a result that depends on the
rest of its batch. Results are compared with a tolerance, since a network's last digits may vary.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from isqa_bench.channel.fouls import Foul, OutOfRange, Overspent
from isqa_bench.channel.rules import BIT_BUDGET, READS_TEXT
from isqa_bench.interfaces.learning import UNTRAINED
from isqa_bench.runner.suites import open_suite
from isqa_bench.runner.teams import fill_unset_params
from isqa_bench.testing import CheckFailed, Checks, CheckSkipped, Harness, Subject
from isqa_bench.testing.harness import global_seed
from isqa_bench_registry.errors import InputError, IsqaError

from ..dataset import Questions
from ..rules import Rules

AgentT = TypeVar("AgentT")
InputT = TypeVar("InputT")
OutputT = TypeVar("OutputT")

Parts = Mapping[str, object]  # The parts of one episode's result that are compared, by name.

_EPISODES = 4
_DEFAULT_BUDGET, _DEFAULT_BITS = 0.03, 2000
_TOLERANCE = 0.01
_STRAY_PIXELS, _STRAY_SHARE = 2, 0.02  # A near tie in pixel selection swaps two pixels.
_CHECK_OF_FOUL: dict[type, str] = {Overspent: "budget", OutOfRange: "ranges", Foul: "shapes"}


@dataclass(frozen=True)
class Call(Generic[InputT]):
    """One call on a batch of `size` episodes. `select(rows)` copies its input for those rows."""

    size: int
    select: Callable[[Sequence[int]], InputT]

    def whole(self) -> InputT:
        """Return a copy of the input for the whole batch."""
        return self.select(range(self.size))


class CallHarness(Harness, Generic[AgentT, InputT, OutputT]):
    """The checks that all of ISQA's agents and metrics share. There is a subclass for each kind."""

    validates = ("shapes", "ranges")
    seed_advice = "draw random numbers from view.seed"
    state_advice = "keep nothing on self, and return it as the move's state"
    rounds = 3
    has_budget = False

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        suite, self.choice = subject.suite, subject.choice
        self.data = Questions(open_suite(suite, subject.source), 4 * _EPISODES, suite.name)
        one_per_image = {sample.image_id: sample for sample in reversed(self.data.samples)}
        self.samples = list(one_per_image.values())[-_EPISODES:]
        if UNTRAINED in self.choice.component.requires:
            self.choice = fill_unset_params(self.choice, getattr(self.data.suite, "offers", {}))
        if "one-round" in self.choice.component.requires:
            self.rounds = 1
        self.recorded: list[tuple[Call[InputT], Sequence[Parts]]] = []
        self._mutated: str | None = None

    def build(self) -> AgentT:
        """Return a new instance of the component."""
        agent: AgentT = self.load(self.choice)
        return agent

    @abstractmethod
    def invoke(self, agent: AgentT, inputs: InputT) -> OutputT:
        """Call the component's method."""

    @abstractmethod
    def parts(self, inputs: InputT, output: OutputT) -> Sequence[Parts]:
        """Return the parts to compare for each episode, or raise a Foul for an invalid output."""

    @abstractmethod
    def play(
        self, rules: Sequence[Rules], images: Tensor, ask: Callable[[Call[InputT]], OutputT]
    ) -> None:
        """Play a batch of episodes, making each call to the component through `ask`."""

    def checks(self) -> Checks:
        """Return this harness, with the checks that it adds to the standard ones."""
        extra = {"budget": self._check_budget} if self.has_budget else {}
        extra |= {"no mutation": self._check_no_mutation, "blank input": self._check_blank_input}
        return Checks(self, extra, {"batch": self._check_batch})

    def run(self) -> None:
        try:
            self.agent = self.build()
            self.recorded = self._record(*self._ordinary_batch())
        except CheckSkipped as refusal:  # The user's own settings were refused.
            raise InputError(str(refusal.__cause__)) from None
        except Exception as error:
            if foul := _foul_in(error):
                raise CheckFailed(f"it {foul}", _CHECK_OF_FOUL.get(type(foul), "runs")) from error
            raise

    def rerun_fresh(self) -> str | None:
        agent = self.build()
        changes = (self._change(agent, call, parts, seed=1) for call, parts in self.recorded)
        return next(filter(None, changes), None)

    def rerun_used(self) -> str | None:
        """Repeat the calls after the blank images, and again after the extreme budgets."""
        if (part := self._repeat_in_reverse()) or not self.has_budget:
            return part
        with suppress(Exception):  # The check "budget" has already reported it.
            self._check_budget()
        return self._repeat_in_reverse()

    def _check_budget(self) -> None:
        """Play at budgets of no pixel, of too few for a box, of one box, and of every pixel."""
        rules, images = self._ordinary_batch()
        pixels = [0.5, self.rounds + 0.5, 6 * self.rounds + 0.5, self.data.pixels]
        if rules[0].max_bits:  # a pixel costs about 16 bits
            rules = [replace(rules[0], max_bits=int(16 * count)) for count in pixels]
        else:
            rules = [replace(rules[0], budget=min(1, count / self.data.pixels)) for count in pixels]
        self._require_no_foul(rules[: len(images)], images, "at budgets from no pixel to all")

    def _check_no_mutation(self) -> None:
        if self._mutated:
            raise CheckFailed(f"it changed {self._mutated} in place: work on a copy")

    def _check_blank_input(self) -> None:
        """Play a white image and a black one, which have no lines, beside ordinary images."""
        rules, images = self._ordinary_batch()
        images[0], images[1:2] = 1, 0
        self._require_no_foul(rules, images, "on a white or black image")

    def _check_batch(self) -> None:
        """Repeat each call on its last episode alone, and on the others in reverse order."""
        for call, parts in self.recorded:
            last, *others = reversed(range(call.size))
            for rows in filter(None, ([last], others)):
                if part := self._change(self.agent, call, parts, rows):
                    raise CheckFailed(f"an episode's {part} changed with the rest of its batch")

    def _ordinary_batch(self) -> tuple[list[Rules], Tensor]:
        images = self.data.images([sample.image_id for sample in self.samples])
        rules = Rules(budget=self.subject.flags.get("budget", _DEFAULT_BUDGET), rounds=self.rounds)
        if {BIT_BUDGET, READS_TEXT, "strokes"} & set(self.choice.component.requires):
            rules = Rules(max_bits=_DEFAULT_BITS, rounds=self.rounds)
        return [rules] * len(images), images.to(self.subject.device)

    def _require_no_foul(self, rules: Sequence[Rules], images: Tensor, condition: str) -> None:
        try:
            self._record(rules, images)
        except Exception as error:
            if foul := _foul_in(error):
                raise CheckFailed(f"{condition}, it {foul}") from error
            raise

    @torch.no_grad()
    def _record(
        self, rules: Sequence[Rules], images: Tensor
    ) -> list[tuple[Call[InputT], Sequence[Parts]]]:
        """Play a batch, and return each call with its result. Note any input that is mutated."""
        recorded = []

        def ask(call: Call[InputT]) -> OutputT:
            inputs, untouched = call.whole(), call.whole()
            with global_seed(0):
                output = self.invoke(self.agent, inputs)
            self._mutated = self._mutated or _mutated_field(untouched, inputs)
            recorded.append((call, self.parts(untouched, output)))
            return output

        self.play(rules, images, ask)
        return recorded

    def _repeat_in_reverse(self) -> str | None:
        changes = (self._change(self.agent, call, parts) for call, parts in self.recorded[::-1])
        return next(filter(None, changes), None)

    @torch.no_grad()
    def _change(
        self,
        agent: AgentT,
        call: Call[InputT],
        recorded: Sequence[Parts],
        rows: Sequence[int] | None = None,
        seed: int = 0,
    ) -> str | None:
        """Repeat a call on some rows, by default all, and name a part that differs from before."""
        rows = rows or range(call.size)
        with global_seed(seed):
            output = self.invoke(agent, call.select(rows))
        repeated = self.parts(call.select(rows), output)
        return differing_part([recorded[row] for row in rows], repeated)


def differing_part(first: Sequence[Parts], second: Sequence[Parts]) -> str | None:
    """Name a part in which two batches of results differ by more than the tolerance."""
    for before, after in zip(first, second, strict=True):
        for name in {**before, **after}:
            if not _is_close(name, before.get(name), after.get(name)):
                return name
    return None


def _is_close(name: str, first: object, second: object) -> bool:
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        if first.shape != second.shape:
            return False
        if name == "ink":
            stray = ((first - second).abs() > 1.5).sum()
            return bool(stray <= _STRAY_PIXELS + _STRAY_SHARE * first.count_nonzero())
        atol = 1 if name == "boxes" else _TOLERANCE
        return torch.allclose(first.float(), second.float(), rtol=_TOLERANCE / 10, atol=atol)
    if isinstance(first, list) and isinstance(second, list):
        pairs = zip(first, second, strict=False)
        return len(first) == len(second) and all(_is_close(name, *pair) for pair in pairs)
    if isinstance(first, float) and isinstance(second, float):
        return bool(np.isclose(first, second, rtol=1e-4, atol=1e-6, equal_nan=True))
    return type(first) is type(second) and bool(first == second)


def _mutated_field(before: object, after: Any, name: str = "its argument") -> str | None:
    """Name the field in which an input differs from a copy made before the call."""
    children: list[tuple[object, object, str]] = []
    if isinstance(before, Tensor | np.ndarray):
        same = before.shape == after.shape and bool((before == after).all())
    elif is_dataclass(before):
        # An agent may do what it likes with its own state.
        keys = [field.name for field in fields(before) if field.name != "state"]
        same, children = True, [(getattr(before, key), getattr(after, key), key) for key in keys]
    elif isinstance(before, list | tuple):
        same = len(before) == len(after)
        children = [(old, new, name) for old, new in zip(before, after, strict=False)]
    else:
        same = callable(before) or before == after
    if not same:
        return name
    return next(filter(None, (_mutated_field(*child) for child in children)), None)


def _foul_in(error: Exception) -> Foul | None:
    """Return the rule violation behind an error, which the referee wraps in an IsqaError."""
    cause = error.__cause__ if isinstance(error, IsqaError) else error
    return cause if isinstance(cause, Foul) else None
