"""Distributed training, with one process for each GPU, as `torchrun` starts them."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, cast

import torch
from mmengine.dist import broadcast_object_list, get_world_size, is_distributed, is_main_process
from mmengine.logging import logger
from torch import Tensor, distributed, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from isqa_bench_registry.errors import InputError, IsqaError

from ..runner.devices import choose_device

_TIMEOUT = timedelta(hours=6)  # One process may wait while another reads a whole dataset.
_END_OF_STEP = -1  # Sent in place of a layer's index.


@contextmanager
def joining(device_name: str | None) -> Iterator[torch.device]:
    """Join torchrun's process group, if there is one, and yield this process's device.

    Only the main process logs notices.
    """
    device = choose_device(device_name)
    joins = "WORLD_SIZE" in os.environ and not is_distributed()
    if joins:
        local_rank = int(os.environ.get("LOCAL_RANK", 0))
        # mmengine names each process's log after its GPU, and fails if there are too few.
        logger._get_device_id = lambda: local_rank
        if device.type == "cuda":
            device = choose_device(f"cuda:{local_rank}")
            torch.cuda.set_device(device)
        backend = "nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=_TIMEOUT)
    logging.disable(logging.NOTSET if is_main_process() else logging.WARNING)
    try:
        yield device
    finally:
        if joins:
            distributed.destroy_process_group()


def local_batch_size(batch_size: int) -> int:
    """Return this process's share of a batch, whose total is the same on any number of GPUs."""
    processes: int = get_world_size()
    if batch_size % processes:
        raise InputError(f"batch_size={batch_size} cannot be divided among {processes} processes.")
    return batch_size // processes


@contextmanager
def failing_together() -> Iterator[None]:
    """Make every process wait for the main one to finish the block, and raise its error if any."""
    failure: list[IsqaError | None] = [None]
    try:
        yield
    except IsqaError as error:
        failure = [error]
    broadcast_object_list(failure)
    if failure[0]:
        raise failure[0]


def has_batch_norm(network: nn.Module) -> bool:
    """Return whether any of a network's layers is a batch norm."""
    return any(isinstance(layer, nn.modules.batchnorm._BatchNorm) for layer in network.modules())


class SharedBatchNorm(TorchFunctionMode):
    """Within `step()`, every batch norm in training mode uses the statistics of all processes.

    torch's SyncBatchNorm runs only on GPUs, and deadlocks if one process calls a layer that
    another does not. That happens whenever feedback stops all of one process's episodes early. So
    here the processes first check that they are at the same layer. Once they diverge, each
    normalises the rest of that step alone.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self._network, self._in_sync = network, True
        self._layer_indices: dict[int, int] = {}
        # Separate groups, whose messages cannot interleave with those that average the gradients.
        self._sync_group = cast(distributed.ProcessGroup, distributed.new_group(backend="gloo"))
        self._sum_group = distributed.new_group()

    @contextmanager
    def step(self) -> Iterator[None]:
        """Share batch statistics during one forward pass."""
        tensors = (*self._network.parameters(), *self._network.buffers())
        self._layer_indices = {id(tensor): index for index, tensor in enumerate(tensors, 1)}
        self._in_sync = True
        with self:
            yield
        self._all_processes_at(_END_OF_STEP)

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        call: Callable[..., object] = self._batch_norm if func is functional.batch_norm else func
        return call(*args, **(kwargs or {}))

    def _all_processes_at(self, layer: int) -> bool:
        if self._in_sync:
            extremes = torch.tensor([layer, -layer])
            distributed.all_reduce(extremes, distributed.ReduceOp.MAX, self._sync_group)
            self._in_sync = not extremes.sum()
        return self._in_sync

    def _batch_norm(
        self,
        input: Tensor,
        running_mean: Tensor | None,
        running_var: Tensor | None,
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        training: bool = False,
        momentum: float = 0.1,
        eps: float = 1e-5,
    ) -> Tensor:
        layer = self._layer_indices.get(id(running_mean if weight is None else weight), 0)
        if not (training and self._all_processes_at(layer)):
            return functional.batch_norm(
                input, running_mean, running_var, weight, bias, training, momentum, eps
            )
        values = input.float().movedim(1, -1)
        count, mean, variance = self._moments(values)
        if running_mean is not None and running_var is not None:
            with torch.no_grad():
                running_mean.lerp_(mean, momentum)
                running_var.lerp_(variance * count / (count - 1).clamp(min=1), momentum)
        scale = (variance + eps).rsqrt() * (1 if weight is None else weight)
        shift = (0 if bias is None else bias) - mean * scale
        return torch.addcmul(shift, values, scale).movedim(-1, 1).to(input.dtype)

    def _moments(self, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return each channel's count, mean and variance over all processes. Channels are last."""
        axes, local_count = list(range(values.dim() - 1)), values.shape[:-1].numel()
        mean = values.sum(axes).double() / max(local_count, 1)
        squares = (values - mean.float()).square().sum(axes) + local_count * mean.square()
        sums = torch.stack([torch.full_like(mean, local_count), local_count * mean, squares])
        count, total, squares = _AllReduceSum.apply(sums, self._sum_group)
        mean = total / count
        return count.float(), mean.float(), (squares / count - mean.square()).clamp(min=0).float()


class _AllReduceSum(torch.autograd.Function):
    """Sums a tensor over the processes, and likewise its gradient."""

    @staticmethod
    def forward(ctx: Any, local: Tensor, group: distributed.ProcessGroup) -> Tensor:
        ctx.group, total = group, local.contiguous().clone()
        distributed.all_reduce(total, group=group)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _AllReduceSum.forward(ctx, gradient, ctx.group), None
