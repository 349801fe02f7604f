"""Grad-CAM over regions: Eq. 7a and 7b. The sender's `select_pixels` applies 7c and 7d."""

from dataclasses import replace

import torch
from torch import Tensor

from isqa_bench import FeedbackView, InputError, Request
from isqa_bench.kit import top_boxes


def region_weights(features: Tensor, gradient: Tensor, valid: Tensor) -> Tensor:
    """w[B,R] from features[B,R,D] and the gradient of the top answers' probability on them."""
    beta = (gradient * valid[..., None]).sum(1, keepdim=True)  # Eq. 7a
    return (beta * features).sum(-1).relu() * valid  # Eq. 7b


class GradCam:
    """Asks for the `boxes` regions of most weight. `top_answers` is the paper's l."""

    def __init__(self, boxes: int, top_answers: int) -> None:
        for name, value in (("boxes", boxes), ("top_answers", top_answers)):
            if not isinstance(value, int) or value < 1:
                raise InputError(f"feedback.{name} must be a whole number from 1, not {value}.")
        self.boxes, self.top_answers = boxes, top_answers

    def request(self, view: FeedbackView) -> Request:
        regions = view.reading.regions
        if regions is None or view.rescore is None:
            raise ValueError("the receiver gave no regions to rescore")
        features = regions.features.detach().requires_grad_()
        with torch.enable_grad():
            log_probs = view.rescore(replace(regions, features=features))
            top = log_probs.topk(min(self.top_answers, log_probs.shape[1])).values
            # The log of Eq. 7a's sum: the same ratios between weights, and no underflow.
            [gradient] = torch.autograd.grad(top.logsumexp(1).sum(), features)
        weights = region_weights(features.detach(), gradient, regions.valid)
        return top_boxes(regions.xyxy, weights, view.max_boxes.clamp_max(self.boxes))
