"""A learned feedback that keeps state between rounds. `isqa-bench train feedback` trains it."""

import torch
from torch import Tensor, nn

from isqa_bench import FeedbackView, Request, kit

_FACTS = 5


class Recall(nn.Module):
    """Scores each region from a few facts about it, and from a memory of the episode so far."""

    settable = ("boxes",)  # the trained weights fix every other parameter

    def __init__(self, boxes: int, width: int) -> None:
        super().__init__()
        self.boxes = boxes
        self.embed = nn.Sequential(nn.Linear(_FACTS, width), nn.Tanh())
        self.remember = nn.GRUCell(width, width)
        self.score = nn.Sequential(nn.Linear(2 * width, width), nn.Tanh(), nn.Linear(width, 1))

    def request(self, view: FeedbackView) -> Request:
        regions, attention = view.reading.regions, view.reading.attention
        assert regions is not None and attention is not None
        # The state has a row for each episode. The referee drops those that have stopped.
        asked, memory = view.state or (torch.zeros_like(view.canvas), None)
        inside = _masks(regions.xyxy, view.canvas)

        def mean_inside(picture: Tensor) -> Tensor:
            return (inside * picture).sum((2, 3)) / inside.sum((2, 3)).clamp_min(1)

        facts = [
            attention,
            attention.clamp_min(1e-4).log() / 5,
            regions.confidence,
            10 * mean_inside(1 - view.canvas),
            mean_inside(asked),
        ]
        seen = self.embed(torch.stack(facts, -1))
        memory = self.remember((seen * attention[..., None]).sum(1), memory)
        logits = self.score(torch.cat([seen, memory[:, None].expand_as(seen)], -1))[..., 0]
        policy = torch.distributions.Categorical(logits=logits.masked_fill(~regions.valid, -1e4))

        weight, log_prob = policy.probs, None
        if self.training:  # the recipe needs a sampled request, and its log-probability
            drawn = policy.sample((self.boxes,))
            weight = nn.functional.one_hot(drawn, logits.shape[1]).sum(0).float()
            log_prob = policy.log_prob(drawn).sum(0)
        count = view.max_boxes.clamp_max(self.boxes)
        best = kit.top_boxes(regions.xyxy, weight * regions.valid, count)
        wanted = _masks(best.xyxy, view.canvas) * (best.weight > 0)[..., None, None]
        asked = torch.cat([asked, wanted], 1).amax(1, keepdim=True)
        return Request(xyxy=best.xyxy, weight=best.weight, log_prob=log_prob, state=(asked, memory))


def _masks(xyxy: Tensor, canvas: Tensor) -> Tensor:
    """[B,R,H,W]: 1 inside each box."""
    left, top, right, bottom = xyxy[..., None, None].unbind(2)
    ys, xs = (torch.arange(size, device=canvas.device) for size in canvas.shape[-2:])
    return (((xs >= left) & (xs < right)) & ((ys[:, None] >= top) & (ys[:, None] < bottom))).float()
