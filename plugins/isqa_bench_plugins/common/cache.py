"""Caching a frozen function's output, since sweeps and trainings repeat their inputs."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from cachetools import LRUCache
from numpy.typing import NDArray
from torch import Tensor

_COMPUTE_BATCH = 32
_Result = TypeVar("_Result")


def cached_map(
    compute: Callable[[Tensor], Iterable[_Result]],
    batch: Tensor,
    cache: LRUCache[Hashable, _Result],
) -> list[_Result]:
    """Return a result for each item of a batch, calling `compute` only on those not in the cache.

    An item is keyed by its content, shape and device, and by whether autocast is on.
    """
    context = batch.shape[1:], batch.device, torch.is_autocast_enabled(batch.device.type)
    keys = [(context, hashlib.sha256(item).digest()) for item in batch.contiguous().cpu().numpy()]
    results = {key: cache[key] for key in keys if key in cache}
    missing_rows = [*{key: row for row, key in enumerate(keys) if key not in results}.values()]
    for start in range(0, len(missing_rows), _COMPUTE_BATCH):
        rows = missing_rows[start : start + _COMPUTE_BATCH]
        with torch.no_grad():
            results.update(zip((keys[row] for row in rows), compute(batch[rows]), strict=True))
    for key in keys:
        if cache.getsizeof(results[key]) <= cache.maxsize:
            cache[key] = results[key]
    return [results[key] for key in keys]


class TensorCache:
    """Wraps a function from a batch to a batch, and caches its latest `megabytes` of output.

    A batch that requires gradients bypasses the cache.
    """

    def __init__(self, compute: Callable[[Tensor], Tensor], megabytes: int = 256) -> None:
        self._compute = compute
        self._cache: LRUCache[Hashable, Tensor] = LRUCache(megabytes * 10**6, attrgetter("nbytes"))

    def __call__(self, batch: Tensor) -> Tensor:
        if batch.requires_grad:
            return self._compute(batch)
        return torch.stack(cached_map(self._compute_rows, batch, self._cache)).to(batch.device)

    def _compute_rows(self, batch: Tensor) -> Iterable[Tensor]:
        # Rows are copied, since a view would keep its whole batch in memory.
        return map(torch.clone, self._compute(batch))


def cached_on_disk(key: object, compute: Callable[[], NDArray[np.float64]]) -> NDArray[np.float64]:
    """Return the array stored in torch's hub folder under the `repr` of a key, or compute it.

    A file that is damaged or still being written is computed again.
    """
    digest = hashlib.sha256(repr(key).encode()).hexdigest()
    path = Path(torch.hub.get_dir(), "isqa-bench", f"{digest}.npy")
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path))
    array = compute()
    with suppress(OSError):  # a cluster's home folder may be read-only
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, array)
    return array
