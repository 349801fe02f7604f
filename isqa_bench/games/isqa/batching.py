"""Choosing episodes out of moves, views and player state."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np
from torch import Tensor

from .channel import Foul

T = TypeVar("T")


def take(batch: T, rows: Sequence[int], size: int) -> T:
    """A copy of the given rows of a batch of `size` episodes.

    Tensors, arrays and lists have an entry per episode. Dictionaries, tuples and dataclasses are
    searched for those. Anything else belongs to all episodes alike.
    """

    def visit(value: Any) -> Any:
        if isinstance(value, list) or (isinstance(value, Tensor | np.ndarray) and value.ndim):
            if len(value) != size:
                raise Foul(f"gave a {type(value).__name__} of length {len(value)} for {size} games")
            if isinstance(value, list):
                return [copy.deepcopy(value[row]) for row in rows]
            return value[list(rows)]
        if isinstance(value, Mapping):
            return {key: visit(each) for key, each in value.items()}
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(visit, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: visit(getattr(value, f.name)) for f in fields(value)})
        return value

    return cast(T, visit(batch))
