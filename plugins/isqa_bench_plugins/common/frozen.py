"""A base class for a network that holds another, frozen one."""

from collections.abc import Callable
from typing import Self

from torch import Tensor, nn


class WithFrozenPart(nn.Module):
    """A module whose attribute `base` follows it between devices, but is not a submodule.

    A training therefore neither updates the statistics of its norms, nor saves its weights.
    """

    def __init__(self, base: object) -> None:
        super().__init__()
        vars(self)["base"] = base

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        if isinstance(base := vars(self)["base"], nn.Module):
            base._apply(fn)
        return super()._apply(fn, recurse)
