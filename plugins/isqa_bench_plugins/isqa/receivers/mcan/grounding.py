"""Telling each region how likely it is to be what the question names.

A few thousand photos are too few for MCAN to learn which features go with each class's name. The
detector's classifier knows that already, which leaves MCAN to learn what a question asks.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torchvision.ops import box_iou

from isqa_bench import Regions
from isqa_bench_plugins.isqa.tokens import tokenize

_SLOTS = 2  # the classes of one question
_NONE = -1
_SHARP = 3.0  # how strongly "the dog" picks the likeliest region
_FACTS = 12


class Grounding(nn.Module):
    """`names` gives the class of each phrase. `classifier` is a frozen copy of the detector's."""

    def __init__(self, names: Mapping[str, int], features: int, width: int) -> None:
        super().__init__()
        self.phrases = {tuple(tokenize(name)): place for name, place in names.items()}
        self.classifier = nn.Linear(features, max(names.values()) + 2).requires_grad_(False)
        self.tell = nn.Linear(_SLOTS * _FACTS, width)
        self.relate = nn.Linear(3, width)

    def named(self, question: str) -> list[int]:
        """The first classes that it names. The longest phrase wins, so a hot dog is no dog."""
        words, found = tuple(tokenize(question)), []
        while words:
            starts = (words[:length] for length in range(len(words), 0, -1))
            phrase = next((each for each in starts if each in self.phrases), ())
            found += [self.phrases[phrase]] if phrase else []
            words = words[len(phrase) or 1 :]
        return [*found, *[_NONE] * _SLOTS][:_SLOTS]

    def forward(self, named: Tensor, regions: Regions, size: Sequence[int]) -> Tensor:
        """What to add [B,R,width] to the regions' states, for the classes named[B,slots]."""
        with torch.autocast(named.device.type, enabled=False):
            every = self.classifier(regions.features.float()).log_softmax(-1)
            logs = every.take_along_dim(named.clamp_min(0)[:, None], 2)
            logs = logs.masked_fill(~regions.valid[..., None], -20)
            corners = regions.xyxy / regions.xyxy.new_tensor([*size[::-1]]).repeat(2)
            best, there = (_SHARP * logs).softmax(1), named != _NONE
            own = _of_each(logs, best, corners) * there[:, None, :, None]
            pair = _of_the_pair(best.mT @ corners) * there.all(1, keepdim=True)
            return self.tell(own.flatten(2)) + self.relate(pair)[:, None]


def _of_each(logs: Tensor, best: Tensor, corners: Tensor) -> Tensor:
    """[B,R,slots,facts], from log-probabilities [B,R,slots] and the choice among the regions."""
    chance = logs.exp()
    # A region that lies on a likelier one is the same object again.
    overlap = box_iou(corners, corners).nan_to_num()[..., None]
    likelier = chance[:, None] > chance[:, :, None]
    new = chance * (1 - (2 * overlap * likelier).amax(2)).clamp_min(0)
    root = (new + 1e-3).sqrt()
    of_all = logs.amax(1) / 2 + 1, new.sum(1), root.sum(1) / 2 - 1
    facts = [logs.clamp_min(-8) / 2 + 2, 2 * chance, 2 * new, 2 * best, 2 * root]
    facts += [each[:, None].expand_as(logs) for each in of_all]
    low, high = corners.chunk(2, -1)
    box = torch.cat([high + low - 1, 2 * (high - low) - 1], -1)
    return torch.cat([torch.stack(facts, -1), 3 * best[..., None] * box[:, :, None]], -1)


def _of_the_pair(corners: Tensor) -> Tensor:
    """[B,3] from the two classes' boxes [B,2,4]: how their centres lie, and their gap."""
    low, high = corners.chunk(2, -1)
    ahead = (low + high)[:, 0] - (low + high)[:, 1]
    gap = (low - high.flip(1)).amax((1, 2))
    return 4 * torch.cat([3 * ahead, 5 * gap[:, None]], 1).tanh()
