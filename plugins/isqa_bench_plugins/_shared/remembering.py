"""Keeping what a frozen function made of each picture, since sweeps and trainings repeat them."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable

import torch
from torch import Tensor

_AT_ONCE = 32


class Remembered:
    """`compute` maps a batch to a batch. The latest results are kept, by their input's content."""

    def __init__(self, compute: Callable[[Tensor], Tensor], megabytes: int = 256) -> None:
        self._compute, self._room = compute, megabytes * 10**6
        self._kept = OrderedDict[bytes, Tensor]()

    def __call__(self, batch: Tensor) -> Tensor:
        if batch.requires_grad:
            return self._compute(batch)
        kept = self._kept
        keys = [hashlib.sha256(each).digest() for each in batch.contiguous().cpu().numpy()]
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
