"""Comparing results, whose last digits a network may move, and arguments, which must not move."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

_ROUNDING = 0.01
_STRAY_PIXELS, _STRAY_SHARE = 2, 0.02  # a near tie in selection swaps two pixels


def difference(first: Mapping[str, Any], second: Mapping[str, Any]) -> str | None:
    """The name of a part in which two results for one episode differ."""
    names = {**first, **second}
    return next((n for n in names if not _alike(n, first.get(n), second.get(n))), None)


def _alike(name: str, first: Any, second: Any) -> bool:
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        if first.shape != second.shape:
            return False
        if name == "ink":
            stray = ((first - second).abs() > 1.5).sum()
            return bool(stray <= _STRAY_PIXELS + _STRAY_SHARE * first.count_nonzero())
        slack = 1 if name == "boxes" else _ROUNDING
        return torch.allclose(first.float(), second.float(), rtol=_ROUNDING / 10, atol=slack)
    if isinstance(first, list) and isinstance(second, list):
        pairs = zip(first, second, strict=False)
        return len(first) == len(second) and all(_alike(name, *pair) for pair in pairs)
    if isinstance(first, float) and isinstance(second, float):
        return bool(np.isclose(first, second, rtol=1e-4, atol=1e-6, equal_nan=True))
    return type(first) is type(second) and bool(first == second)


def mutation(before: Any, after: Any, place: str = "its argument") -> str | None:
    """Where a copy of an argument differs from the one that was passed."""
    inside: list[tuple[Any, Any, str]] = []
    if isinstance(before, Tensor | np.ndarray):
        same = before.shape == after.shape and bool((before == after).all())
    elif is_dataclass(before):
        # A player's state is its own, to do with as it likes.
        names = [each.name for each in fields(before) if each.name != "state"]
        same, inside = True, [(getattr(before, n), getattr(after, n), n) for n in names]
    elif isinstance(before, list | tuple):
        same = len(before) == len(after)
        inside = [(a, b, place) for a, b in zip(before, after, strict=False)]
    else:
        same = callable(before) or before == after
    return next(filter(None, (mutation(*each) for each in inside)), None) if same else place
