"""Choosing episodes out of moves, views and player state."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from isqa_bench.channel.ink import Foul

T = TypeVar("T")

_SHARED = (int, float, str, bytes, np.generic, np.ndarray)


def take(batch: T, rows: Sequence[int], size: int) -> T:
    """A copy of the given rows of a batch of `size` episodes.

    Tensors, arrays and lists have an entry per episode. Dictionaries, tuples and dataclasses are
    searched for those. Numbers and strings belong to all episodes alike. Any other object is
    refused, since what it holds could not follow its episodes.
    """

    index = list(rows)

    def visit(value: Any) -> Any:
        if isinstance(value, list) or (isinstance(value, Tensor | np.ndarray) and value.ndim):
            if len(value) != size:
                raise Foul(f"gave a {type(value).__name__} of length {len(value)} for {size} games")
            if isinstance(value, list):
                return [
                    each if type(each) is str else copy.deepcopy(each)
                    for each in map(value.__getitem__, rows)
                ]
            if isinstance(value, Tensor):
                return value.index_select(
                    0, torch.tensor(index, dtype=torch.long, device=value.device)
                )
            return value[index]
        if isinstance(value, Mapping):
            return {key: visit(each) for key, each in value.items()}
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(visit, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: visit(getattr(value, f.name)) for f in fields(value)})
        if isinstance(value, Tensor):
            return value.clone()
        if value is None or isinstance(value, _SHARED):
            return copy.copy(value)
        raise Foul(f"gave a {type(value).__name__}, which cannot be split by game; use a dataclass")

    return cast(T, visit(batch))
