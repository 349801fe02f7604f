"""Data for a training: batches that load while others compute, and files that are made once."""

import logging
import random
import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import barrier, get_dist_info, is_main_process
from numpy.typing import NDArray

from ..interfaces.seeds import derive_seed
from ..store.files import write_atomically

log = logging.getLogger(__name__)

_AHEAD = 4  # steps
_FILES_AT_ONCE = 16
_SECONDS_BETWEEN_LINES = 20

Load = Callable[[list[int], random.Random], Any]
Make = Callable[[list[int]], Sequence[bytes]]


class Feed:
    """Goes through `count` rows in shuffled epochs. Each process has its own part of a step."""

    def __init__(self, count: int, batch_size: int, seed: int, load: Load) -> None:
        self._count, self._size, self._seed, self._load = count, batch_size, seed, load
        self._rank, self._processes = get_dist_info()
        self._order = lru_cache(maxsize=2 * _AHEAD)(self._shuffled)
        self._threads = ThreadPoolExecutor(_AHEAD)
        self._coming: dict[int, Future[Any]] = {}

    def at(self, step: int) -> Any:
        for each in range(step, step + _AHEAD + 1):
            if each not in self._coming:
                rng = random.Random(derive_seed("feed", self._seed, each, self._rank))
                self._coming[each] = self._threads.submit(self._load, self._rows(each), rng)
        return self._coming.pop(step).result()

    def _rows(self, step: int) -> list[int]:
        start = (step * self._processes + self._rank) * self._size
        places = (divmod(place, self._count) for place in range(start, start + self._size))
        return [int(self._order(epoch)[place]) for epoch, place in places]

    def _shuffled(self, epoch: int) -> NDArray[np.int64]:
        rng = np.random.default_rng(derive_seed("epoch", self._seed, epoch))
        return rng.permutation(self._count)


def fill_cache(folder: Path, names: Sequence[str], make: Make, verify: bool = False) -> list[Path]:
    """The processes of one training divide the missing files, and wait for each other.

    With `verify`, the files that are there are kept only if `make` repeats a batch of them.
    """
    files = [folder / name[:2] / name for name in names]
    if verify:
        if is_main_process() and not _is_repeated(files, make):
            log.info("%s is made again, since a plugin no longer gives the same files.", folder)
            shutil.rmtree(folder)
        barrier()
    rank, processes = get_dist_info()
    own = {files[row]: row for row in range(rank, len(files), processes)}
    missing = [row for file, row in own.items() if not file.is_file()]
    log.info("%s: %d of %d files to make.", folder, len(missing), len(own))
    last_line = time.monotonic()
    with ThreadPoolExecutor() as threads:
        for start in range(0, len(missing), _FILES_AT_ONCE):
            rows = missing[start : start + _FILES_AT_ONCE]
            list(threads.map(write_atomically, [files[row] for row in rows], make(rows)))
            if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                log.info("Made %d/%d", start + len(rows), len(missing))
    barrier()
    return files


def _is_repeated(files: Sequence[Path], make: Make) -> bool:
    rows = [*islice((row for row, file in enumerate(files) if file.is_file()), _FILES_AT_ONCE)]
    return not rows or [*make(rows)] == [files[row].read_bytes() for row in rows]
