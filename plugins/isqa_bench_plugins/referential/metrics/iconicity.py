"""Whether a picker that never met the sender can read its sketches."""

from collections.abc import Sequence
from functools import cached_property

import torch

from isqa_bench import InputError, Member, build, registry
from isqa_bench.kit import stack_canvases
from isqa_bench.referential import Episode

from .asking import picks_right

_BATCH = 32


class Iconicity:
    bounds = (0, 100)

    def __init__(self, picker: str) -> None:
        self._declared, self._device = registry("picker").component(picker), "cpu"
        if "training" in self._declared.requires:
            raise InputError(f"iconicity.picker={picker} is untrained.")

    def to(self, device: str) -> None:
        self._device = device

    @cached_property
    def _stranger(self) -> Member:
        player = build("picker", self._declared.name, device=self._device)
        return Member(self._declared, self._declared.params, player)

    @torch.no_grad()
    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        values: list[float] = []
        for start in range(0, len(episodes), _BATCH):
            some = episodes[start : start + _BATCH]
            canvas = stack_canvases(each.canvas() for each in some)
            values += (100 * picks_right(self._stranger, some, canvas.to(self._device), 1)).tolist()
        return values
