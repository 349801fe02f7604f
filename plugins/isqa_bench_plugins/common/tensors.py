"""Small tensor helpers."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def model_input(
    canvas: Tensor, mean: tuple[float, ...], std: tuple[float, ...], size: int | None
) -> Tensor:
    """canvas[B,1,H,W] as the three normalised channels that a pretrained model takes."""
    if size and canvas.shape[-2:] != (size, size):
        canvas = functional.interpolate(canvas, (size, size), mode="bilinear", antialias=True)
    return (canvas - canvas.new_tensor(mean)[:, None, None]) / canvas.new_tensor(std)[:, None, None]


def log_uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count).uniform_(math.log(low), math.log(high)).exp()


def seeded_uniform(seed: Tensor, shape: Sequence[int]) -> Tensor:
    """Numbers [B,*shape] in [0, 1) from each episode's own seed, the same on every device."""
    rows = [np.random.default_rng(each).random(tuple(shape), np.float32) for each in seed.tolist()]
    return torch.from_numpy(np.stack(rows)).to(seed.device)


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


def padded(rows: Sequence[Tensor], length: int) -> Tensor:
    """Rows [N,...] of any N up to `length`, stacked as [B,length,...] with zeros after each."""
    stacked = nn.utils.rnn.pad_sequence(list(rows), batch_first=True)
    return functional.pad(stacked, (0, 0) * (stacked.dim() - 2) + (0, length - stacked.shape[1]))


def fingerprint(model: object) -> str:
    """Of the tensors of a model that loads them itself, and so declares no hash."""
    digest = hashlib.sha256()
    for name, tensor in model.state_dict().items() if isinstance(model, nn.Module) else ():
        digest.update(name.encode() + tensor.cpu().float().numpy().tobytes())
    return digest.hexdigest()
