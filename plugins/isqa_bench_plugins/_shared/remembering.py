"""Keeping what a frozen function made of each picture, since sweeps and trainings repeat them."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable

import torch
from torch import Tensor

_AT_ONCE = 32


def keys_of(batch: Tensor) -> list[Hashable]:
    """Equal for items of the same shape and content, on one device and at one precision."""
    terms = batch.shape[1:], batch.device, torch.is_autocast_enabled(batch.device.type)
    return [(terms, hashlib.sha256(each).digest()) for each in batch.contiguous().cpu().numpy()]


class Remembered:
    """`compute` maps a batch to a batch. The latest results are kept, by their input's content."""

    def __init__(self, compute: Callable[[Tensor], Tensor], megabytes: int = 256) -> None:
        self._compute, self._room = compute, megabytes * 10**6
        self._kept = OrderedDict[Hashable, Tensor]()

    def __call__(self, batch: Tensor) -> Tensor:
        if batch.requires_grad:
            return self._compute(batch)
        kept, keys = self._kept, keys_of(batch)
        new = [*{key: row for row, key in enumerate(keys) if key not in kept}.values()]
        for start in range(0, len(new), _AT_ONCE):
            with torch.no_grad():
                made = self._compute(batch[rows := new[start : start + _AT_ONCE]])
            kept.update((keys[row], each.clone()) for row, each in zip(rows, made, strict=True))
        for key in keys:
            kept.move_to_end(key)
        results = torch.stack([kept[key] for key in keys]).to(batch.device)
        while len(kept) * results[0].nbytes > self._room:
            kept.popitem(last=False)
        return results
