"""A recipe's data: batches that load in the background, and cached files that are made once."""

import logging
import random
import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from mmengine.dist import barrier, get_dist_info, is_main_process
from numpy.typing import NDArray

from ..interfaces.seeds import derive_seed
from ..store.files import write_atomically

log = logging.getLogger(__name__)

_PREFETCH_STEPS = 4
_FILES_AT_ONCE = 16
_SECONDS_BETWEEN_LOGS = 20

BatchT = TypeVar("BatchT")
MakeFiles = Callable[[list[int]], Sequence[bytes]]


class BatchLoader(Generic[BatchT]):
    """Goes through `count` rows in shuffled epochs. Each process gets its own part of a step.

    A batch depends only on the seed, the step and the process, so a training can resume anywhere.
    """

    def __init__(
        self,
        count: int,
        batch_size: int,
        seed: int,
        load: Callable[[list[int], random.Random], BatchT],
    ) -> None:
        self._count, self._batch_size, self._seed, self._load = count, batch_size, seed, load
        self._rank, self._processes = get_dist_info()
        self._epoch_order = lru_cache(maxsize=2 * _PREFETCH_STEPS)(self._shuffle)
        self._threads = ThreadPoolExecutor(_PREFETCH_STEPS)
        self._pending: dict[int, Future[BatchT]] = {}

    def batch(self, step: int) -> BatchT:
        """Return a step's batch, and start loading the next few."""
        for ahead in range(step, step + _PREFETCH_STEPS + 1):
            if ahead not in self._pending:
                rng = random.Random(derive_seed("feed", self._seed, ahead, self._rank))
                self._pending[ahead] = self._threads.submit(self._load, self._rows(ahead), rng)
        return self._pending.pop(step).result()

    def _rows(self, step: int) -> list[int]:
        start = (step * self._processes + self._rank) * self._batch_size
        positions = (divmod(index, self._count) for index in range(start, start + self._batch_size))
        return [int(self._epoch_order(epoch)[index]) for epoch, index in positions]

    def _shuffle(self, epoch: int) -> NDArray[np.int64]:
        rng = np.random.default_rng(derive_seed("epoch", self._seed, epoch))
        return rng.permutation(self._count)


def fill_cache(
    folder: Path, names: Sequence[str], make: MakeFiles, verify: bool = False
) -> list[Path]:
    """Make the missing files, and return all the paths. Processes share the work.

    With `verify`, the existing files are kept only if `make` reproduces a batch of them.
    """
    files = [folder / name[:2] / name for name in names]
    if verify:
        if is_main_process() and not _is_reproduced(files, make):
            log.info("%s is made again, since a plugin no longer gives the same files.", folder)
            shutil.rmtree(folder)
        barrier()
    rank, processes = get_dist_info()
    assigned = {files[row]: row for row in range(rank, len(files), processes)}
    missing = [row for file, row in assigned.items() if not file.is_file()]
    log.info("%s: %d of %d files to make.", folder, len(missing), len(assigned))
    last_log = time.monotonic()
    with ThreadPoolExecutor() as threads:
        for start in range(0, len(missing), _FILES_AT_ONCE):
            rows = missing[start : start + _FILES_AT_ONCE]
            list(threads.map(write_atomically, [files[row] for row in rows], make(rows)))
            if time.monotonic() - last_log > _SECONDS_BETWEEN_LOGS:
                last_log = time.monotonic()
                log.info("Made %d/%d", start + len(rows), len(missing))
    barrier()
    return files


def _is_reproduced(files: Sequence[Path], make: MakeFiles) -> bool:
    rows = list(islice((row for row, file in enumerate(files) if file.is_file()), _FILES_AT_ONCE))
    return not rows or list(make(rows)) == [files[row].read_bytes() for row in rows]
