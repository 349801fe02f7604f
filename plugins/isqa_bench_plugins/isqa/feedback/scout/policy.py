"""The feedback `scout` and its two networks.

The first predicts a map of where the objects that the answer depends on are. A fixed set of
candidate requests, the plans, is fitted to that map. The second network predicts each plan's value.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from isqa_bench import FeedbackView, Request
from isqa_bench.kit import load_weights
from isqa_bench_plugins.isqa.datasets.scenes.world import SIZE
from isqa_bench_plugins.isqa.layers import CODE_SIZE, FilmBlock
from isqa_bench_plugins.isqa.tokens import bag_of_words

from ..base import EarlyStop, answer_probability, attention_of, region_saliency, regions_of
from .plans import PLAN_FEATURES, PLANS, cell_coverage, fit_plans

_REGION_PLANES = 8  # three scores, the same three times the confidence, and two coordinates


class Scout(nn.Module):
    """Requests the plan of highest predicted value. `words` is the questions' vocabulary."""

    def __init__(
        self, words: list[str], width: int, weights: Path | None, stop_above: float | None = None
    ) -> None:
        super().__init__()
        self.words, self.width = words, width
        self.map = RelevanceMap(words, width)
        self.chooser = nn.Sequential(
            nn.Linear(len(words) + 4 + PLAN_FEATURES * len(PLANS), 64),
            nn.GELU(),
            nn.Linear(64, 64),
            nn.GELU(),
            nn.Linear(64, len(PLANS)),
        )
        self.early_stop = EarlyStop(stop_above)
        if weights:
            load_weights(self, weights)

    def propose(self, view: FeedbackView) -> tuple[Request, Tensor]:
        """Return every plan's request, and the features from which `chooser` values them."""
        logits, summary = self.map(view)
        plans, plan_features = fit_plans(logits.sigmoid(), regions_of(view), view.max_boxes)
        return plans, torch.cat([summary, plan_features], 1)

    def request(self, view: FeedbackView) -> Request:
        plans, features = self.propose(view)
        best = torch.arange(len(features), device=features.device), self.chooser(features).argmax(1)
        return Request(xyxy=plans.xyxy[best], weight=plans.weight[best], stop=self.early_stop(view))


class RelevanceMap(nn.Module):
    """Predicts where the relevant objects are, from the canvas, question and regions' scores."""

    def __init__(self, words: Sequence[str], width: int) -> None:
        super().__init__()
        self.words = words
        self.encode = nn.Sequential(nn.Linear(len(words) + 2, CODE_SIZE), nn.GELU())
        self.see = nn.Sequential(
            nn.Conv2d(1, 16, 6, 4, 1), nn.ReLU(), nn.Conv2d(16, width, 4, 2, 1)
        )
        self.paint = nn.Conv2d(_REGION_PLANES, width, 3, padding=1)
        self.blocks = nn.ModuleList(FilmBlock(width, dilation) for dilation in (1, 2, 4, 1))
        self.out = nn.Conv2d(width, 1, 1, bias=False)

    def forward(self, view: FeedbackView) -> tuple[Tensor, Tensor]:
        """Return each cell's relevance logit [B,rows,columns], and a summary [B,N] of the view."""
        if view.canvas.shape[-2:] != (SIZE, SIZE):
            raise ValueError(f"scout reads canvases of {SIZE} x {SIZE} pixels")
        context = self._context(view)
        code = self.encode(context)
        canvas = view.canvas.amin(1, keepdim=True)  # an image may have been sent in colour
        features = self.see(3 * (canvas < 1).float()) + self.paint(_region_planes(view))
        for block in self.blocks:
            features = block(features, code)
        ink = 1 - canvas.flatten(1)
        darkness = ink.sum(1, keepdim=True) / (ink > 0).sum(1, keepdim=True).clamp_min(1)
        objects = regions_of(view).confidence.sum(1, keepdim=True) / 4 - 1
        summary = torch.cat([context, 5 * darkness - 4, objects], 1)
        return self.out(features)[:, 0].float() - 2, summary

    def _context(self, view: FeedbackView) -> Tensor:
        """Return the question's words, the next round's budget and the answer's probability."""
        words = view.canvas.new_tensor(bag_of_words(view.question, self.words))
        budget = view.max_boxes.clamp_min(1).log() - 3
        return torch.cat([words, torch.stack([budget, 4 * answer_probability(view) - 2], 1)], 1)


def _region_planes(view: FeedbackView) -> Tensor:
    """Paint each region's attention, saliency and confidence on the map, and add coordinates."""
    regions, saliency = regions_of(view), region_saliency(view)
    saliency = saliency / saliency.sum(1, keepdim=True).clamp_min(1e-20)
    values = torch.stack([3 * attention_of(view), 3 * saliency, regions.confidence], 1)
    values = values * regions.valid[:, None]
    values = torch.cat([values, values * regions.confidence[:, None]], 1)
    painted = (values[..., None, None] * cell_coverage(regions.xyxy)[:, None]).amax(2)
    axis = torch.linspace(-1.5, 1.5, painted.shape[-1], device=painted.device)
    coordinates = torch.stack(torch.meshgrid(axis, axis, indexing="ij"))
    return torch.cat([painted, coordinates.expand(len(painted), -1, -1, -1)], 1)
