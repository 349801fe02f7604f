"""How another game asks one of ISQA's senders for a sketch."""

import torch
from torch import Tensor

from .moves import Request
from .views import SenderView


def sender_view(image: Tensor, pixels: int, seed: int = 0) -> SenderView:
    """For a single round, in which each of image[B,3,H,W] may be drawn with so many pixels."""
    count, _, height, width = image.shape
    whole = torch.zeros(count, dtype=torch.long, device=image.device)
    return SenderView(
        image=image,
        sent=image.new_zeros(count, 1, height, width),
        requests=Request(xyxy=whole.new_zeros(count, 0, 4), weight=image.new_zeros(count, 0)),
        allowance=whole + pixels,
        level=image.new_full([count], pixels / (height * width)),
        round=1,
        rounds=1,
        seed=whole + seed,
    )
