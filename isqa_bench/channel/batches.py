"""Stacking the images, canvases and seeds of several episodes into tensors."""

import random
from collections.abc import Iterable

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from torch import Tensor

from .ink import from_levels


def stack_images(images: Iterable[Image | NDArray[np.uint8]], device: object = "cpu") -> Tensor:
    """[N,3,H,W], from 0 to 1."""
    pixels = torch.from_numpy(np.stack([np.asarray(image) for image in images])).to(str(device))
    return from_levels(pixels.permute(0, 3, 1, 2).contiguous())


def stack_canvases(canvases: Iterable[NDArray[np.float32]]) -> Tensor:
    """[N,1,H,W]."""
    return torch.from_numpy(np.stack([*canvases]))[:, None]


def seeds_of(names: Iterable[str], device: object) -> Tensor:
    """A 32-bit seed for each name, the same in every process."""
    return torch.tensor([random.Random(each).getrandbits(32) for each in names]).to(str(device))
