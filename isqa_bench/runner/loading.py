"""Loading an agent for play, and detecting later that its tensors have changed."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import torch

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import kinds

from .choices import Choice
from .devices import exact_float32


def load_agent(choice: Choice, device: torch.device) -> Any:
    """Build an agent on a device, in eval mode.

    The seed is fixed, so that an untrained network is the same each time, as its run's key implies.
    """
    with torch.random.fork_rng(devices=[]), exact_float32():
        torch.default_generator.manual_seed(0)
        agent = choice.build()
    kind = choice.component.kind
    if not hasattr(agent, method := kinds()[kind]):
        raise InputError(f"{kind} {choice.name} has no method {method}.")
    if isinstance(agent, torch.nn.Module):
        agent.to(device).eval()
    return agent


@contextmanager
def restoring_train_modes(choices: Iterable[Choice]) -> Iterator[None]:
    """Restore the train or eval mode of the networks that the user passed as objects."""
    modes = {
        module: module.training
        for choice in choices
        if isinstance(choice.instance, torch.nn.Module)
        for module in choice.instance.modules()
    }
    try:
        yield
    finally:
        for module, training in modes.items():
            module.training = training


_SEARCH_DEPTH = 6  # levels of attributes and containers. A network is searched to any depth.


def tensors_digest(agent: object) -> str:
    """Hash every tensor and array among an object's attributes, whatever device they are on."""
    digest = hashlib.sha256()
    for array in _arrays(agent, _SEARCH_DEPTH, set()):
        digest.update(str(array.shape).encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:16]


def _arrays(holder: object, depth: int, seen: set[int]) -> Iterator[np.ndarray]:
    if isinstance(holder, str | int | float | type | ModuleType | FunctionType):
        return
    if id(holder) in seen:
        return
    seen.add(id(holder))
    if isinstance(holder, torch.Tensor):
        if not (holder.is_meta or torch.nn.parameter.is_lazy(holder)):
            yield _as_bytes(holder)
    elif isinstance(holder, np.ndarray | np.generic):
        if not holder.dtype.hasobject:
            yield np.asarray(holder)
    elif depth:
        for part in _parts(holder):
            is_network = isinstance(part, torch.nn.Module)
            yield from _arrays(part, _SEARCH_DEPTH if is_network else depth - 1, seen)


def _parts(holder: object) -> Iterable[object]:
    if isinstance(holder, torch.jit.ScriptModule):
        return holder.state_dict(keep_vars=True).values()
    if isinstance(holder, dict):
        return [*holder.values()]
    if isinstance(holder, list | tuple):
        return holder
    return [*getattr(holder, "__dict__", {}).values()]


def _as_bytes(tensor: torch.Tensor) -> np.ndarray:
    """Return a tensor's raw bytes, since NumPy lacks some of torch's types, such as bfloat16."""
    dense = tensor.detach().dequantize() if tensor.is_quantized else tensor.detach().to_dense()
    return dense.cpu().reshape(-1).contiguous().view(torch.uint8).numpy()
