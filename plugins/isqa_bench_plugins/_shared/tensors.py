"""Small tensor helpers."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor


def stack_images(images: Iterable[Image]) -> Tensor:
    pixels = torch.from_numpy(np.stack([np.asarray(image) for image in images]))
    return pixels.permute(0, 3, 1, 2).contiguous() / 255


def log_uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count).uniform_(math.log(low), math.log(high)).exp()


def distinct(batch: Tensor) -> tuple[Tensor, Tensor]:
    """The different items of a batch, and the index that rebuilds the batch from them."""
    places: dict[bytes, int] = {}
    firsts: list[int] = []
    index = []
    for row, item in enumerate(batch.detach().cpu().numpy()):
        index.append(places.setdefault(item.tobytes(), len(places)))
        if index[-1] == len(firsts):
            firsts.append(row)
    return batch[firsts], torch.tensor(index, device=batch.device)
