"""Batches of episodes: stacking their data into tensors, and selecting some of their rows."""

import copy
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from torch import Tensor

from .fouls import Foul
from .ink import from_levels

T = TypeVar("T")

_SCALARS = (int, float, str, bytes, np.generic, np.ndarray)


def stack_images(images: Iterable[Image | NDArray[np.uint8]], device: object = "cpu") -> Tensor:
    """Return RGB images as a tensor [N,3,H,W], from 0 to 1."""
    return images_to_tensor(np.stack([np.asarray(image) for image in images]), device)


def images_to_tensor(pixels: NDArray[np.uint8], device: object) -> Tensor:
    """Convert bytes [N,H,W,3] to floats [N,3,H,W], after moving the smaller bytes to the device."""
    return from_levels(torch.from_numpy(pixels).to(str(device)).permute(0, 3, 1, 2).contiguous())


def stack_canvases(canvases: Iterable[NDArray[np.float32]]) -> Tensor:
    """Return canvases [H,W] as a tensor [N,1,H,W]."""
    return torch.from_numpy(np.stack(list(canvases)))[:, None]


def seeds_of(names: Iterable[str], device: object) -> Tensor:
    """Return a 32-bit seed for each name, which is the same in every process."""
    return torch.tensor([random.Random(name).getrandbits(32) for name in names]).to(str(device))


def select_rows(batch: T, rows: Sequence[int], size: int) -> T:
    """Return a copy of some rows of a view, a move or a state that covers `size` episodes.

    Tensors, arrays and lists have an entry per episode. Dictionaries, tuples and dataclasses are
    searched for those. Numbers and strings are shared by all episodes. Any other object is a
    `Foul`, since its contents cannot be matched to episodes.
    """
    indices = list(rows)

    def visit(value: object) -> object:
        if isinstance(value, list) or (isinstance(value, Tensor | np.ndarray) and value.ndim):
            return _select_entries(value, indices, size)
        if isinstance(value, Mapping):
            return {key: visit(entry) for key, entry in value.items()}
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(visit, value))
        if is_dataclass(value) and not isinstance(value, type):
            names = (field.name for field in fields(value))
            return replace(value, **{name: visit(getattr(value, name)) for name in names})
        if isinstance(value, Tensor):
            return value.clone()
        if value is None or isinstance(value, _SCALARS):
            return copy.copy(value)
        kind = type(value).__name__
        raise Foul(f"gave a {kind}, which cannot be split by episode; use a dataclass")

    return cast(T, visit(batch))


def _select_entries(
    values: list[object] | Tensor | NDArray[np.generic], rows: list[int], size: int
) -> object:
    if len(values) != size:
        raise Foul(f"gave a {type(values).__name__} of length {len(values)} for {size} episodes")
    if isinstance(values, list):
        entries = (values[row] for row in rows)
        return [entry if type(entry) is str else copy.deepcopy(entry) for entry in entries]
    if isinstance(values, Tensor):
        return values.index_select(0, torch.tensor(rows, dtype=torch.long, device=values.device))
    return values[rows]
