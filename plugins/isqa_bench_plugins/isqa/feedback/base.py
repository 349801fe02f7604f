"""What the feedback methods share: requesting the top-scoring boxes, and reading the receiver."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from isqa_bench import FeedbackView, InputError, Regions, Request
from isqa_bench.kit import top_boxes

ScoredBoxes = tuple[Tensor, Tensor]  # xyxy[B,R,4] and score[B,R]


class EarlyStop:
    """Ends an episode once the answer's probability is over `threshold`. None never ends one."""

    def __init__(self, threshold: float | None) -> None:
        if threshold is not None and not (type(threshold) in (int, float) and 0 <= threshold <= 1):
            raise InputError(f"feedback.stop_above must be from 0 to 1, or null: not {threshold}.")
        self.threshold = threshold

    def __call__(self, view: FeedbackView) -> Tensor | None:
        return None if self.threshold is None else answer_probability(view) > self.threshold


class TopBoxesFeedback(ABC):
    """A feedback that scores candidate boxes, and requests the best `boxes` of them."""

    def __init__(self, boxes: int, stop_above: float | None = None) -> None:
        self.boxes = positive_int("boxes", boxes)
        self.early_stop = EarlyStop(stop_above)

    @abstractmethod
    def score(self, view: FeedbackView) -> ScoredBoxes:
        """Return the candidate boxes and their weights. Only positive weights are requested."""

    def choose(self, view: FeedbackView) -> Request:
        """Return the best boxes that the budget pays for."""
        return top_boxes(*self.score(view), view.max_boxes.clamp_max(self.boxes))

    def request(self, view: FeedbackView) -> Request:
        return replace(self.choose(view), stop=self.early_stop(view))


def positive_int(name: str, value: int) -> int:
    """Return the value of the feedback's parameter `name`, if it is an integer of at least 1."""
    if type(value) is not int or value < 1:
        raise InputError(f"feedback.{name} must be a whole number from 1, not {value}.")
    return value


def regions_of(view: FeedbackView) -> Regions:
    """Return the receiver's regions, or raise if it gave none."""
    if view.reading.regions is None:
        raise ValueError("the receiver's reading holds no regions")
    return view.reading.regions


def attention_of(view: FeedbackView) -> Tensor:
    """Return the receiver's attention [B,R] over its regions, or raise if it gave none."""
    if view.reading.attention is None:
        raise ValueError("the receiver's reading holds no attention")
    return view.reading.attention


def feature_gradient(view: FeedbackView, objective: Callable[[Tensor], Tensor]) -> Tensor:
    """Return the gradient [B,R,D] of an objective with respect to the regions' features.

    `objective` maps the answers' log-probabilities [B,A] to one number for each episode.
    """
    regions = regions_of(view)
    if view.rescore is None:
        raise ValueError("the receiver has no method rescore")
    features = regions.features.detach().requires_grad_()
    with torch.enable_grad():
        value = objective(view.rescore(replace(regions, features=features)))
        [gradient] = torch.autograd.grad(value.sum(), features)
    return gradient * regions.valid[..., None]


def region_saliency(view: FeedbackView) -> Tensor:
    """Return the norm [B,R] of the gradient of the top answer's log-probability on each region."""
    return feature_gradient(view, lambda log_probs: log_probs.amax(1)).norm(dim=-1)


def answer_probability(view: FeedbackView) -> Tensor:
    """Return the probability [B] that the receiver gives its own answer."""
    reading = view.reading
    if view.rescore and reading.regions:
        return view.rescore(reading.regions).amax(1).exp()
    if reading.logits is not None:
        return reading.logits.softmax(1).amax(1)
    raise ValueError("stop_above needs a receiver with logits, or with rescore")


def area(xyxy: Tensor) -> Tensor:
    """Return the area of each of the boxes [...,4], which is 0 for an inverted box."""
    return (xyxy[..., 2:] - xyxy[..., :2]).clamp_min(0).prod(-1)
