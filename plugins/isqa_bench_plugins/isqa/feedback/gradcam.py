"""Grad-CAM over regions, as the ISQA paper writes it (Eq. 7) and as its authors' code computes it.

This module weights the regions (Eq. 7a and 7b). The sender's `select_pixels` spreads each weight
over its box (Eq. 7c and 7d).
"""

import math

import torch
from torch import Tensor

from isqa_bench import FeedbackView, Request
from isqa_bench.kit import top_boxes

from .base import (
    ScoredBoxes,
    TopBoxesFeedback,
    answer_probability,
    area,
    feature_gradient,
    positive_int,
    regions_of,
)

_SMALL_REGION = 0.01  # as a share of the image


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


def _top_probability(log_probs: Tensor) -> Tensor:
    return log_probs.amax(1).exp()


class GradCamPlusPlus(TopBoxesFeedback):
    """Ranks regions by Grad-CAM++ score / area^(1/2), and weights pixels by score / area^(1/4)."""

    def score(self, view: FeedbackView) -> ScoredBoxes:
        regions = regions_of(view)
        gradient = feature_gradient(view, _top_probability)
        score = plus_plus_scores(regions.features, gradient) * regions.valid
        score = score / score.amax(1, keepdim=True).clamp_min(1e-300)
        return regions.xyxy, score.float() / area(regions.xyxy).clamp_min(1).sqrt()

    def request(self, view: FeedbackView) -> Request:
        chosen = super().request(view)
        # The sender divides by the area: area^(-1/2) x area^(5/4) / area is area^(-1/4).
        weight = chosen.weight * area(chosen.xyxy).clamp_min(1) ** 1.25
        return Request(xyxy=chosen.xyxy, weight=weight, stop=chosen.stop)


class AuthorsGradCam(GradCamPlusPlus):
    """The feedback in the ISQA authors' code: Grad-CAM++, and then a softmax over the regions.

    Regions under 1% of the image are requested only if there are too few others.
    """

    def score(self, view: FeedbackView) -> ScoredBoxes:
        regions = regions_of(view)
        gradient = feature_gradient(view, _top_probability)
        scale = answer_probability(view).exp()[:, None]  # The softmax makes this factor matter.
        score = scale * plus_plus_scores(regions.features, gradient)
        share = score.masked_fill(~regions.valid, -math.inf).softmax(1).nan_to_num().float()
        return regions.xyxy, share / area(regions.xyxy).clamp_min(1).sqrt()

    def choose(self, view: FeedbackView) -> Request:
        xyxy, score = self.score(view)
        is_small = area(xyxy) < _SMALL_REGION * view.canvas[0, 0].numel()
        rank = score.double() - is_small.double()  # Scores are at most 1.
        order = rank.masked_fill(score == 0, -2).argsort(dim=1, descending=True, stable=True)
        is_chosen = order.argsort(1) < view.max_boxes.clamp_max(self.boxes)[:, None]
        return top_boxes(xyxy, score * is_chosen, is_chosen.sum(1))
