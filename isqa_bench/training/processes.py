"""A training's processes, as `torchrun` starts them: one for each GPU."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from mmengine.dist import broadcast_object_list, get_dist_info, is_distributed, is_main_process
from mmengine.logging import logger
from torch import distributed

from isqa_bench_registry.errors import InputError, IsqaError

from ..runner.devices import choose_device

_PATIENCE = timedelta(hours=6)  # one process may wait while another reads a whole data set


@contextmanager
def joining(name: str | None) -> Iterator[torch.device]:
    """Yields this process's device. Only the first process gives notices."""
    device, joins = choose_device(name), "WORLD_SIZE" in os.environ and not is_distributed()
    if joins:
        # mmengine names a log after the GPU of each process, and fails if there are too few.
        logger._get_device_id = lambda: int(os.environ.get("LOCAL_RANK", 0))
        if device.type == "cuda":
            device = choose_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}")
            torch.cuda.set_device(device)
        distributed.init_process_group(
            "nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE
        )
    logging.disable(logging.NOTSET if is_main_process() else logging.WARNING)
    try:
        yield device
    finally:
        if joins:
            distributed.destroy_process_group()


def share_of(batch_size: int) -> int:
    """A recipe's batch is divided, so that it trains alike on any number of GPUs."""
    _, processes = get_dist_info()
    if batch_size % processes:
        raise InputError(f"batch_size={batch_size} cannot be divided among {processes} processes.")
    return int(batch_size // processes)


@contextmanager
def failing_together() -> Iterator[None]:
    """For work of the first process alone: the others wait for it, and stop if it fails."""
    failure: list[IsqaError | None] = [None]
    try:
        yield
    except IsqaError as error:
        failure = [error]
    broadcast_object_list(failure)
    if failure[0]:
        raise failure[0]
