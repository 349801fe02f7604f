"""A digest of the tensors that a loaded agent holds, which shows that its checkpoint changed."""

import hashlib
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType

import numpy as np
import torch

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
