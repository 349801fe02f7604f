"""Batch normalisation over the whole batch, where several processes each hold a share of it.

torch's SyncBatchNorm runs on GPUs only, and waits for ever if one process calls a layer that
another does not, which happens whenever a feedback ends all of one process's games early.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_END = -1  # stands for the end of a step, where a layer's number would


class SharedNorms(TorchFunctionMode):
    """Within `step()`, each batch norm in training takes its statistics from all the processes.

    They agree on each layer before they share it. Once their games have parted ways, each
    normalises the rest of that step alone.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self._network, self._together = network, True
        self._numbers: dict[int, int] = {}
        # Groups of their own, whose messages cannot cross those that average the gradients.
        self._agreeing = cast(distributed.ProcessGroup, distributed.new_group(backend="gloo"))
        self._summing = distributed.new_group()

    @contextmanager
    def step(self) -> Iterator[None]:
        tensors = (*self._network.parameters(), *self._network.buffers())
        self._numbers = {id(each): number for number, each in enumerate(tensors, 1)}
        self._together = True
        with self:
            yield
        self._all_at(_END)

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        call: Callable[..., object] = self._batch_norm if func is functional.batch_norm else func
        return call(*args, **(kwargs or {}))

    def _all_at(self, layer: int) -> bool:
        if self._together:
            extremes = torch.tensor([layer, -layer])
            distributed.all_reduce(extremes, distributed.ReduceOp.MAX, self._agreeing)
            self._together = not extremes.sum()
        return self._together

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
        layer = self._numbers.get(id(running_mean if weight is None else weight), 0)
        if not (training and self._all_at(layer)):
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
        """The count, mean and variance of each channel, which is the last axis."""
        axes, own = list(range(values.dim() - 1)), values.shape[:-1].numel()
        mean = values.sum(axes).double() / max(own, 1)
        squares = (values - mean.float()).square().sum(axes) + own * mean.square()
        sums = torch.stack([torch.full_like(mean, own), own * mean, squares])
        count, total, squares = _Sum.apply(sums, self._summing)
        mean = total / count
        return count.float(), mean.float(), (squares / count - mean.square()).clamp(min=0).float()


class _Sum(torch.autograd.Function):
    """Over the processes, forwards and backwards."""

    @staticmethod
    def forward(ctx: Any, own: Tensor, group: distributed.ProcessGroup) -> Tensor:
        ctx.group, total = group, own.contiguous().clone()
        distributed.all_reduce(total, group=group)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Sum.forward(ctx, gradient, ctx.group), None


def has_batch_norm(network: nn.Module) -> bool:
    return any(isinstance(each, nn.modules.batchnorm._BatchNorm) for each in network.modules())
