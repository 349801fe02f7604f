"""The attribute branch of Anderson et al. (2018), which only shapes features in training."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_CLASS_CODE, _HIDDEN = 256, 512


class AttributeHead(nn.Module):
    def __init__(self, width: int, classes: int, attributes: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(classes, _CLASS_CODE)
        self.classify = nn.Sequential(
            nn.Linear(width + _CLASS_CODE, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, attributes)
        )

    def forward(self, features: Tensor, kinds: Tensor, attributes: Tensor) -> Tensor:
        """The mean loss of boxes of known kinds, whose attributes[N,A] share each one's target."""
        logits = self.classify(torch.cat([features, self.embed(kinds)], 1))
        target = attributes / attributes.sum(1, keepdim=True)
        return functional.cross_entropy(logits, target, reduction="sum") / max(len(logits), 1)
