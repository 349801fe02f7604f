"""Scout's two networks: a map of where the answer lies, and the worth of each plan."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import FeedbackView
from isqa_bench_plugins.isqa.datasets.scenes.world import SIZE
from isqa_bench_plugins.isqa.modulated import CODE, Modulated
from isqa_bench_plugins.isqa.tokens import tokenize

from ..pointer import attention_of, feature_gradient, regions_of, sureness
from .plans import CELL, FACTS, PLANS

_EVIDENCE = 3


def cover(xyxy: Tensor) -> Tensor:
    """The share [B,R,rows,columns] of each cell of the map that each box covers."""
    edges = torch.arange(0, SIZE, CELL, device=xyxy.device)
    spans = xyxy[..., 2:, None].minimum(edges + CELL) - xyxy[..., :2, None].maximum(edges)
    across, down = (spans.clamp_min(0) / CELL).unbind(-2)
    return down[..., :, None] * across[..., None, :]


class Map(nn.Module):
    """Reads the canvas and the question, and of the receiver only one number for each region."""

    def __init__(self, words: Sequence[str], width: int) -> None:
        super().__init__()
        self.ids = {word: index for index, word in enumerate(words)}
        self.encode = nn.Sequential(nn.Linear(len(words) + 2, CODE), nn.GELU())
        self.see = nn.Sequential(
            nn.Conv2d(1, 16, 6, 4, 1), nn.ReLU(), nn.Conv2d(16, width, 4, 2, 1)
        )
        self.paint = nn.Conv2d(2 * _EVIDENCE + 2, width, 3, padding=1)
        self.blocks = nn.ModuleList(Modulated(width, dilation) for dilation in (1, 2, 4, 1))
        self.out = nn.Conv2d(width, 1, 1, bias=False)

    def forward(self, view: FeedbackView) -> tuple[Tensor, Tensor]:
        """The logit [B,rows,columns] that each cell shows a relevant object, and a summary."""
        if view.canvas.shape[-2:] != (SIZE, SIZE):
            raise ValueError(f"scout reads canvases of {SIZE} x {SIZE} pixels")
        situation = self._situation(view)
        code = self.encode(situation)
        features = self.see(3 * (view.canvas < 1).float()) + self.paint(_evidence(view))
        for block in self.blocks:
            features = block(features, code)
        ink = 1 - view.canvas.flatten(1)
        grey = ink.sum(1, keepdim=True) / (ink > 0).sum(1, keepdim=True).clamp_min(1)
        objects = regions_of(view).confidence.sum(1, keepdim=True) / 4 - 1
        summary = torch.cat([situation, 5 * grey - 4, objects], 1)
        return self.out(features)[:, 0].float() - 2, summary

    def _situation(self, view: FeedbackView) -> Tensor:
        """The question's words, the ink to come, and how sure the answer is."""
        asked = [set(tokenize(question)) for question in view.question]
        words = view.canvas.new_tensor([[word in each for word in self.ids] for each in asked])
        ink = view.max_boxes.clamp_min(1).log() - 3
        return torch.cat([words, torch.stack([ink, 4 * sureness(view) - 2], 1)], 1)


def _evidence(view: FeedbackView) -> Tensor:
    """Each region's attention, saliency and confidence, painted over it, and each cell's place."""
    regions = regions_of(view)
    saliency = feature_gradient(view, lambda log_probs: log_probs.amax(1)).norm(dim=-1)
    saliency = saliency / saliency.sum(1, keepdim=True).clamp_min(1e-20)
    values = torch.stack([3 * attention_of(view), 3 * saliency, regions.confidence], 1)
    values = values * regions.valid[:, None]
    values = torch.cat([values, values * regions.confidence[:, None]], 1)
    painted = (values[..., None, None] * cover(regions.xyxy)[:, None]).amax(2)
    line = torch.linspace(-1.5, 1.5, painted.shape[-1], device=painted.device)
    places = torch.stack(torch.meshgrid(line, line, indexing="ij"))
    return torch.cat([painted, places.expand(len(painted), -1, -1, -1)], 1)


class Chooser(nn.Sequential):
    """From the map's summary and the plans' facts to each plan's worth [B,plans]."""

    def __init__(self, words: int) -> None:
        super().__init__(
            nn.Linear(words + 4 + FACTS * len(PLANS), 64),
            nn.GELU(),
            nn.Linear(64, 64),
            nn.GELU(),
            nn.Linear(64, len(PLANS)),
        )


def relevance(truth: Tensor) -> Tensor:
    """The map's target [B,rows,columns] for true boxes xyxy[B,K,4]."""
    return functional.pad(cover(truth), (0, 0, 0, 0, 0, 1)).sum(1).clamp_max(1)
