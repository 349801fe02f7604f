"""A grid of boxes over a canvas."""

import torch
from torch import Tensor


def grid_boxes(canvas: Tensor, side: int) -> Tensor:
    """The cells xyxy[B,side*side,4] of a grid over canvas[B,C,H,W], in reading order."""
    height, width = canvas.shape[-2:]
    side = min(side, height, width)
    cell = torch.arange(side**2, device=canvas.device)
    column, row = cell % side, cell // side
    corners = torch.stack([column, row, column + 1, row + 1], -1)
    xyxy = corners * corners.new_tensor([width, height, width, height]) // side
    return xyxy.expand(len(canvas), -1, -1)
