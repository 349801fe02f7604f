"""A reference drawing: all that some sender would draw, with no budget."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from isqa_bench import SENDERS, InputError, Unavailable
from isqa_bench.kit import DenseSender


class Reference:
    """`setting` is how a user gives this sender local weights."""

    def __init__(
        self, name: str, params: Mapping[str, Any], setting: str = "reference.weights=PATH"
    ) -> None:
        try:
            self.sender = SENDERS.build({**params, "type": name})
        except Unavailable as error:
            raise Unavailable(str(error).replace(f"{name}.weights=PATH", setting)) from error
        if not isinstance(self.sender, DenseSender):
            raise InputError(f"reference={name}: give a kit.DenseSender, such as edges.")

    @torch.no_grad()
    def __call__(self, image: Tensor) -> Tensor:
        """Ink [B,1,H,W]."""
        if isinstance(self.sender, nn.Module):
            self.sender.to(image.device).eval()
        return self.sender.prepare(image, image.new_ones(len(image))).float()
