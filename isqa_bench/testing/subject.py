"""What is checked, and in what company."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from isqa_bench_registry.errors import InputError

from ..interfaces.game import AnyGame
from ..interfaces.suite import Source
from ..runner.choices import Choice
from .verdicts import Verdicts

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Subject:
    """`partners` and `flags` are as given, or else the suite's first and its middle one."""

    choice: Choice
    game: AnyGame
    suite: Choice
    source: Source
    partners: Mapping[str, Choice]
    flags: Mapping[str, float]
    device: "torch.device"

    def partner(self, kind: str) -> Choice:
        if kind not in self.partners:
            raise InputError(f"the suite {self.suite.name} has no default {kind}: give --{kind}.")
        return self.partners[kind]


class HasOwnChecks(Protocol):
    """A game that can check more than `playthrough` does."""

    def check(self, subject: Subject) -> Verdicts: ...


@contextmanager
def ambient(seed: int) -> Iterator[None]:
    """Sets the global generators, on which no result may depend, and puts them back."""
    import numpy as np
    import torch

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
