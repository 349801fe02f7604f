"""Extra inputs for MCAN that tell each region how likely it is to be what the question names.

A few thousand photos are too few for MCAN to learn which features go with each class's name. The
detector's classifier knows that already, which leaves MCAN to learn what a question asks.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torchvision.ops import box_iou

from isqa_bench import Regions
from isqa_bench_plugins.isqa.tokens import tokenize

_SLOTS = 2  # the most classes that are read from one question
_NO_CLASS = -1
_SHARPNESS = 3.0  # how strongly "the dog" picks the likeliest region
_CLASS_FEATURES = 12


class Grounding(nn.Module):
    """Embeds how well each region matches the classes that a question names.

    `names` maps each phrase to its class. `classifier` is a frozen copy of the detector's.
    """

    def __init__(self, names: Mapping[str, int], features: int, width: int) -> None:
        super().__init__()
        self.phrases = {tuple(tokenize(name)): label for name, label in names.items()}
        self.classifier = nn.Linear(features, max(names.values()) + 2).requires_grad_(False)
        self.tell = nn.Linear(_SLOTS * _CLASS_FEATURES, width)
        self.relate = nn.Linear(3, width)

    def named_classes(self, question: str) -> list[int]:
        """Return the first classes that a question names. The longest phrase wins ("hot dog")."""
        words, classes = tuple(tokenize(question)), []
        while words:
            prefixes = (words[:length] for length in range(len(words), 0, -1))
            phrase = next((prefix for prefix in prefixes if prefix in self.phrases), ())
            if phrase:
                classes.append(self.phrases[phrase])
            words = words[len(phrase) or 1 :]
        return (classes + [_NO_CLASS] * _SLOTS)[:_SLOTS]

    def forward(self, classes: Tensor, regions: Regions, size: Sequence[int]) -> Tensor:
        """Return what to add [B,R,width] to the regions' states, for the classes[B,slots]."""
        with torch.autocast(classes.device.type, enabled=False):
            log_probs = self.classifier(regions.features.float()).log_softmax(-1)
            log_probs = log_probs.take_along_dim(classes.clamp_min(0)[:, None], 2)
            log_probs = log_probs.masked_fill(~regions.valid[..., None], -20)
            corners = regions.xyxy / regions.xyxy.new_tensor([*size[::-1]]).repeat(2)
            choice, named = (_SHARPNESS * log_probs).softmax(1), classes != _NO_CLASS
            per_class = _class_features(log_probs, choice, corners) * named[:, None, :, None]
            pair = _pair_features(choice.mT @ corners) * named.all(1, keepdim=True)
            return self.tell(per_class.flatten(2)) + self.relate(pair)[:, None]


def _class_features(log_probs: Tensor, choice: Tensor, corners: Tensor) -> Tensor:
    """Return features [B,R,slots,12] from log_probs[B,R,slots] and a soft choice of region."""
    probs = log_probs.exp()
    # A region that overlaps a likelier one is the same object again, so it is discounted.
    overlap = box_iou(corners, corners).nan_to_num()[..., None]
    likelier = probs[:, None] > probs[:, :, None]
    unique = probs * (1 - (2 * overlap * likelier).amax(2)).clamp_min(0)
    root = (unique + 1e-3).sqrt()
    pooled = log_probs.amax(1) / 2 + 1, unique.sum(1), root.sum(1) / 2 - 1
    features = [log_probs.clamp_min(-8) / 2 + 2, 2 * probs, 2 * unique, 2 * choice, 2 * root]
    features += [value[:, None].expand_as(log_probs) for value in pooled]
    low, high = corners.chunk(2, -1)
    box = torch.cat([high + low - 1, 2 * (high - low) - 1], -1)
    return torch.cat([torch.stack(features, -1), 3 * choice[..., None] * box[:, :, None]], -1)


def _pair_features(corners: Tensor) -> Tensor:
    """Return [B,3] from two classes' boxes [B,2,4]: the offset of their centres, and their gap."""
    low, high = corners.chunk(2, -1)
    offset = (low + high)[:, 0] - (low + high)[:, 1]
    gap = (low - high.flip(1)).amax((1, 2))
    return 4 * torch.cat([3 * offset, 5 * gap[:, None]], 1).tanh()
