"""Grad-CAM over regions, as the paper writes it and as its authors' code computes it.

The sender's `select_pixels` applies Eq. 7c and 7d.
"""

import torch
from torch import Tensor

from isqa_bench import FeedbackView, Request

from .pointer import Pointer, Scored, area, feature_gradient, regions_of, whole


def region_weights(features: Tensor, gradient: Tensor, valid: Tensor) -> Tensor:
    """w[B,R] from features[B,R,D] and the gradient of the top answers' probability on them."""
    beta = (gradient * valid[..., None]).sum(1, keepdim=True)  # Eq. 7a
    return (beta * features).sum(-1).relu() * valid  # Eq. 7b


class GradCam(Pointer):
    """`top_answers` is the paper's l."""

    def __init__(self, boxes: int, top_answers: int, stop_above: float | None = None) -> None:
        super().__init__(boxes, stop_above)
        self.top_answers = whole("top_answers", top_answers)

    def score(self, view: FeedbackView) -> Scored:
        def top(log_probs: Tensor) -> Tensor:
            # The log of Eq. 7a's sum: the same ratios between weights, and no underflow.
            return log_probs.topk(min(self.top_answers, log_probs.shape[1])).values.logsumexp(1)

        regions = regions_of(view)
        gradient = feature_gradient(view, top)
        return regions.xyxy, region_weights(regions.features, gradient, regions.valid)


def plus_plus_scores(features: Tensor, gradient: Tensor) -> Tensor:
    """score[B,R], without the factor e^p that an episode's regions have in common."""
    features, gradient = features.double(), gradient.double()  # a gradient's cube underflows
    below = 2 * gradient**2 + (features * gradient**3).sum(-1, keepdim=True)
    alpha = gradient**2 / torch.where(below != 0, below, 1)
    channels = (alpha * gradient.relu()).sum(1, keepdim=True)
    return (channels * features).sum(-1).relu()


class GradCamPlusPlus(Pointer):
    """Chooses by score / area^(1/2), and paints score / area^(1/4)."""

    def score(self, view: FeedbackView) -> Scored:
        regions = regions_of(view)
        gradient = feature_gradient(view, lambda log_probs: log_probs.amax(1).exp())
        score = plus_plus_scores(regions.features, gradient) * regions.valid
        score = score / score.amax(1, keepdim=True).clamp_min(1e-300)
        return regions.xyxy, score.float() / area(regions.xyxy).clamp_min(1).sqrt()

    def request(self, view: FeedbackView) -> Request:
        chosen = super().request(view)
        # The sender divides by the area: area^(-1/2) x area^(5/4) / area is area^(-1/4).
        weight = chosen.weight * area(chosen.xyxy).clamp_min(1) ** 1.25
        return Request(xyxy=chosen.xyxy, weight=weight, stop=chosen.stop)
