"""From scored boxes to a request, and from a request to the map that steers the sender."""

import torch
from torch import Tensor

from .messages import Request


def top_boxes(xyxy: Tensor, score: Tensor, count: Tensor) -> Request:
    """Request the `count[B]` boxes of xyxy[B,R,4] that score highest, if above 0."""
    order = score.argsort(dim=1, descending=True, stable=True)[:, : int(count.max())]
    wanted = torch.arange(order.shape[1], device=order.device) < count[:, None]
    return Request(
        xyxy=xyxy.take_along_dim(order[..., None], dim=1),
        weight=score.gather(1, order).clamp_min(0) * wanted,
    )


def request_map(request: Request, height: int, width: int) -> Tensor:
    """A request's boxes as a plane [B,1,H,W]: each one's weight spread over its area, and summed.

    This is the paper's Eq. 7c and 7d. A sender can give it to its network as one more channel.
    """
    left, top, right, bottom = request.xyxy[..., None].unbind(-2)
    xs, ys = (torch.arange(size, device=left.device) for size in (width, height))
    columns = ((xs >= left) & (xs < right)).float()
    rows = ((ys >= top) & (ys < bottom)).float()
    density = request.weight / (columns.sum(-1) * rows.sum(-1)).clamp_min(1)
    return ((rows * density[..., None]).transpose(1, 2) @ columns)[:, None]
