"""Grad-CAM over regions, as the ISQA paper writes it (Eq. 7) and as its authors' code computes it.

This module weights the regions (Eq. 7a and 7b). The sender's `select_pixels` spreads each weight
over its box (Eq. 7c and 7d).
"""

import torch
from torch import Tensor

from isqa_bench import FeedbackView, Request

from .base import ScoredBoxes, TopBoxesFeedback, area, feature_gradient, positive_int, regions_of


def region_weights(features: Tensor, gradient: Tensor, valid: Tensor) -> Tensor:
    """Return Grad-CAM's weights [B,R] from features[B,R,D] and the answers' gradient on them.

    Each channel is weighted by its gradient, summed over the regions (Eq. 7a). A region's weight
    is the weighted sum of its channels, or 0 if that is negative (Eq. 7b).
    """
    beta = (gradient * valid[..., None]).sum(1, keepdim=True)
    return (beta * features).sum(-1).relu() * valid


class GradCam(TopBoxesFeedback):
    """Scores regions by Grad-CAM for the `top_answers` likeliest answers (the paper's l)."""

    def __init__(self, boxes: int, top_answers: int, stop_above: float | None = None) -> None:
        super().__init__(boxes, stop_above)
        self.top_answers = positive_int("top_answers", top_answers)

    def score(self, view: FeedbackView) -> ScoredBoxes:
        def top_log_prob(log_probs: Tensor) -> Tensor:
            # The log of Eq. 7a's sum gives the same ratios between weights, and cannot underflow.
            return log_probs.topk(min(self.top_answers, log_probs.shape[1])).values.logsumexp(1)

        regions = regions_of(view)
        gradient = feature_gradient(view, top_log_prob)
        return regions.xyxy, region_weights(regions.features, gradient, regions.valid)


def plus_plus_scores(features: Tensor, gradient: Tensor) -> Tensor:
    """Return Grad-CAM++'s scores [B,R], without the factor e^p that all the regions share."""
    features, gradient = features.double(), gradient.double()  # a gradient's cube underflows
    denominator = 2 * gradient**2 + (features * gradient**3).sum(-1, keepdim=True)
    alpha = gradient**2 / torch.where(denominator != 0, denominator, 1)
    channels = (alpha * gradient.relu()).sum(1, keepdim=True)
    return (channels * features).sum(-1).relu()


class GradCamPlusPlus(TopBoxesFeedback):
    """Ranks regions by Grad-CAM++ score / area^(1/2), and weights pixels by score / area^(1/4)."""

    def score(self, view: FeedbackView) -> ScoredBoxes:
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
