"""Reference drawings: everything that a sender would draw of an image if it had no budget."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from isqa_bench import SENDERS, InputError, Unavailable
from isqa_bench.kit import DenseSender


class Reference:
    """A function from images to their reference drawings, made by the named `DenseSender`.

    If the sender's weights cannot be downloaded, the error tells the user to give `setting`.
    """

    def __init__(
        self, name: str, params: Mapping[str, object], setting: str = "reference.weights=PATH"
    ) -> None:
        try:
            self.sender = SENDERS.build({**params, "type": name})
        except Unavailable as error:
            raise Unavailable(str(error).replace(f"{name}.weights=PATH", setting)) from error
        if not isinstance(self.sender, DenseSender):
            raise InputError(f"reference={name}: give a kit.DenseSender, such as edges.")

    @torch.no_grad()
    def __call__(self, image: Tensor) -> Tensor:
        """Return the ink [B,1,H,W] for images [B,3,H,W]."""
        if isinstance(self.sender, nn.Module):
            self.sender.to(image.device).eval()
        return self.sender.prepare(image, image.new_ones(len(image))).float()
