"""Tensor helpers that plugins share: model inputs, random numbers, batching and hashing."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # mean and standard deviation


def model_input(
    canvas: Tensor, mean: tuple[float, ...], std: tuple[float, ...], size: int | None
) -> Tensor:
    """Resize canvas[B,1,H,W], and normalise it to the three channels of a pretrained model."""
    if size and canvas.shape[-2:] != (size, size):
        canvas = functional.interpolate(canvas, (size, size), mode="bilinear", antialias=True)
    return (canvas - canvas.new_tensor(mean)[:, None, None]) / canvas.new_tensor(std)[:, None, None]


def grid_boxes(canvas: Tensor, side: int) -> Tensor:
    """Return the cells xyxy[B,side*side,4] of a grid over canvas[B,C,H,W], in reading order."""
    height, width = canvas.shape[-2:]
    side = min(side, height, width)
    cell = torch.arange(side**2, device=canvas.device)
    column, row = cell % side, cell // side
    corners = torch.stack([column, row, column + 1, row + 1], -1)
    xyxy = corners * corners.new_tensor([width, height, width, height]) // side
    return xyxy.expand(len(canvas), -1, -1)


def log_uniform(count: int, low: float, high: float) -> Tensor:
    """Draw `count` numbers log-uniformly between `low` and `high`, with torch's generator."""
    return torch.empty(count).uniform_(math.log(low), math.log(high)).exp()


def seeded_uniform(seed: Tensor, shape: Sequence[int]) -> Tensor:
    """Draw numbers [B,*shape] in [0, 1) from each episode's seed, the same on every device."""
    generators = map(np.random.default_rng, seed.tolist())
    rows = [generator.random(tuple(shape), np.float32) for generator in generators]
    return torch.from_numpy(np.stack(rows)).to(seed.device)


def distinct(batch: Tensor) -> tuple[Tensor, Tensor]:
    """Return the unique items of a batch, and the index that rebuilds the batch from them."""
    positions: dict[bytes, int] = {}
    first_rows: list[int] = []
    index = []
    for row, item in enumerate(batch.detach().cpu().numpy()):
        index.append(positions.setdefault(item.tobytes(), len(positions)))
        if index[-1] == len(first_rows):
            first_rows.append(row)
    return batch[first_rows], torch.tensor(index, device=batch.device)


def padded(rows: Sequence[Tensor], length: int) -> Tensor:
    """Stack rows [N,...] of any N up to `length` as [B,length,...], padding with zeros."""
    stacked = nn.utils.rnn.pad_sequence(list(rows), batch_first=True)
    return functional.pad(stacked, (0, 0) * (stacked.dim() - 2) + (0, length - stacked.shape[1]))


def fingerprint(model: object) -> str:
    """Hash a model's tensors, for a model that loads its own weights and so declares no hash."""
    digest = hashlib.sha256()
    tensors = model.state_dict() if isinstance(model, nn.Module) else {}
    for name, tensor in tensors.items():
        digest.update(name.encode() + tensor.cpu().float().numpy().tobytes())
    return digest.hexdigest()
