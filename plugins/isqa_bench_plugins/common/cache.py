"""Keeping what a frozen function made of each picture, since sweeps and trainings repeat them."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

import torch
from torch import Tensor

_AT_ONCE = 32
_Result = TypeVar("_Result")


def _keys(batch: Tensor) -> list[Hashable]:
    """Equal for items of the same shape and content, on one device and at one precision."""
    terms = batch.shape[1:], batch.device, torch.is_autocast_enabled(batch.device.type)
    return [(terms, hashlib.sha256(each).digest()) for each in batch.contiguous().cpu().numpy()]


class Recent(Generic[_Result]):
    """`compute` gives a result for each item of a batch. They are kept by the item's content."""

    def __init__(self, compute: Callable[[Tensor], Iterable[_Result]]) -> None:
        self._compute, self._kept = compute, OrderedDict[Hashable, _Result]()

    def results(self, batch: Tensor) -> list[_Result]:
        kept, keys = self._kept, _keys(batch)
        new = [*{key: row for row, key in enumerate(keys) if key not in kept}.values()]
        for start in range(0, len(new), _AT_ONCE):
            rows = new[start : start + _AT_ONCE]
            with torch.no_grad():
                kept.update(zip((keys[e] for e in rows), self._compute(batch[rows]), strict=True))
        for key in keys:
            kept.move_to_end(key)
        return [kept[key] for key in keys]

    def keep_latest(self, count: int) -> None:
        while len(self._kept) > count:
            self._kept.popitem(last=False)


class Remembered:
    """`compute` maps a batch to a batch. The latest results are kept, up to a size."""

    def __init__(self, compute: Callable[[Tensor], Tensor], megabytes: int = 256) -> None:
        self._compute, self._room = compute, megabytes * 10**6
        self._recent = Recent(self._apart)

    def __call__(self, batch: Tensor) -> Tensor:
        if batch.requires_grad:
            return self._compute(batch)
        results = torch.stack(self._recent.results(batch)).to(batch.device)
        self._recent.keep_latest(self._room // max(1, results[0].nbytes))
        return results

    def _apart(self, batch: Tensor) -> Iterable[Tensor]:
        """Copies, since a view would hold the memory of its whole batch."""
        return map(torch.clone, self._compute(batch))
