"""Senders whose drawing is the same at every budget."""

from abc import abstractmethod

from torch import Tensor

from isqa_bench.kit import DenseSender


class WholeDrawing(DenseSender):
    @abstractmethod
    def encode_image(self, image: Tensor) -> Tensor:
        """Ink [B,1,H,W]."""

    def prepare(self, image: Tensor, level: Tensor, ink: Tensor | None = None) -> Tensor:
        return self.encode_image(image) if ink is None else ink
