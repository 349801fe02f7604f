"""The ISQA paper's sender (Eq. 4 and 5): two fused encoders, and a U-Net told the budget."""

from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import Drawing, SenderView
from isqa_bench.kit import DenseSender, load_weights

from .informative import Informative
from .lines import LineGenerator

_BUDGET_PLANES = 8
# Past a logit of 17, float32 ink is exactly 1 and selection cannot rank it. The answer loss alone
# drives logits there, so those above this ceiling pay a penalty.
_CEILING, _CEILING_WEIGHT = 9, 1e-3


def saturation_penalty(logits: Tensor) -> Tensor:
    """Return the squared excess of the ink logits over the ceiling, summed and weighted."""
    return _CEILING_WEIGHT * (logits - _CEILING).relu().square().sum()


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


class UNet(nn.Module):
    """A U-Net whose output starts at zero, so that an untrained sender draws the line drawing."""

    def __init__(self, inputs: int, outputs: int, widths: list[int]) -> None:
        super().__init__()
        pairs = list(pairwise(widths))
        self.enter = _conv(inputs, widths[0])
        self.down = nn.ModuleList(nn.Sequential(_conv(a, b, 2), _conv(b, b)) for a, b in pairs)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(pairs))
        self.up = nn.ModuleList(_conv(a, a) for a, _ in reversed(pairs))
        self.leave = nn.Conv2d(widths[0], outputs, 1, bias=False)
        nn.init.zeros_(self.leave.weight)

    def forward(self, features: Tensor) -> Tensor:
        skips = [self.enter(features)]
        for down in self.down:
            skips.append(down(skips[-1]))
        hidden = skips.pop()
        for narrow, up in zip(self.narrow, self.up, strict=True):
            hidden = up(skips.pop() + functional.interpolate(narrow(hidden), scale_factor=2))
        return self.leave(hidden)


class PraGeoSender(nn.Module, DenseSender):
    """Sketches an image of any size. `a` is the frozen geometric encoder's share of the features.

    Its encoders and head are those of `LineGenerator`, or with `published` those of `Informative`.
    """

    def __init__(
        self,
        a: float,
        width: int,
        blocks: int,
        unet: list[int],
        weights: Path | None,
        published: bool = False,
    ) -> None:
        super().__init__()
        self.a = a
        lines = Informative(None) if published else LineGenerator(width, blocks, None)
        self.geometric = deepcopy(lines.encoder).requires_grad_(False)
        self.pragmatic, self.deconv = lines.encoder, lines.deconv
        self.budget = nn.Sequential(nn.Linear(1, 32), nn.GELU(), nn.Linear(32, _BUDGET_PLANES))
        self.unet = UNet(width + _BUDGET_PLANES, width, unet)
        self.head = lines.head
        if weights:
            load_weights(self, weights)

    def start_from(self, lines: LineGenerator | Informative) -> None:
        """Initialise both encoders and the head from a trained line-drawing network."""
        self.geometric.load_state_dict(lines.encoder.state_dict())
        self.pragmatic.load_state_dict(lines.encoder.state_dict())
        self.deconv.load_state_dict(lines.deconv.state_dict())
        self.head.load_state_dict(lines.head.state_dict())

    def fuse(self, image: Tensor) -> Tensor:
        """Run each encoder that has a share (Eq. 4a, 4b), and upsample their mix by `a` (Eq. 5)."""
        shares = ((self.a, self.geometric), (1 - self.a, self.pragmatic))
        return self.deconv(sum(share * encoder(image) for share, encoder in shares if share))

    def sketch(self, fused: Tensor, level: Tensor, image: Tensor) -> Tensor:
        """Decode ink logits from the features and the cumulative budget level[B] (Eq. 4c)."""
        code = self.budget(level[:, None].clamp_min(1e-3).log10() + 1.5).to(fused.dtype)
        planes = code[:, None, None].expand(-1, *fused.shape[-2:], -1)
        joined = torch.cat([fused.permute(0, 2, 3, 1), planes], -1).permute(0, 3, 1, 2)
        return self.head.logits(fused + self.unet(joined), image)

    encode_image = fuse

    def prepare(self, image: Tensor, level: Tensor, fused: Tensor | None = None) -> Tensor:
        return self.sketch(self.fuse(image) if fused is None else fused, level, image).sigmoid()

    def extra_losses(self, view: SenderView, drawing: Drawing) -> dict[str, Tensor]:
        """Return the saturation penalty, for a training that fine-tunes this sender."""
        return {"ceiling": saturation_penalty(drawing.ink.logit(1e-7)) / len(drawing.ink)}
