"""The baseline senders."""

import torch
from torch import Tensor

from isqa_bench import Drawing, SenderView
from isqa_bench.kit import DenseSender, line_drawing


class Edges(DenseSender):
    def prepare(self, image: Tensor, level: Tensor) -> Tensor:
        return line_drawing(image)


class Blank:
    def draw(self, view: SenderView) -> Drawing:
        return Drawing(ink=torch.zeros_like(view.sent))
