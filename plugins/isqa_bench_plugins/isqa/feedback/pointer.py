"""What the feedback methods share: score some boxes, ask for the best, and perhaps stop."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from isqa_bench import FeedbackView, InputError, Regions, Request
from isqa_bench.kit import top_boxes

Scored = tuple[Tensor, Tensor]  # xyxy[B,R,4] and score[B,R]


class Stopping:
    """Ends a game, and keeps its ink, once the answer is likelier than `above`. None never does."""

    def __init__(self, above: float | None) -> None:
        if above is not None and not (type(above) in (int, float) and 0 <= above <= 1):
            raise InputError(f"feedback.stop_above must be from 0 to 1, or null: not {above}.")
        self.above = above

    def __call__(self, view: FeedbackView) -> Tensor | None:
        return None if self.above is None else sureness(view) > self.above


class Pointer(ABC):
    """Asks for the `boxes` boxes that score highest."""

    def __init__(self, boxes: int, stop_above: float | None = None) -> None:
        self.boxes, self.stopping = whole("boxes", boxes), Stopping(stop_above)

    @abstractmethod
    def score(self, view: FeedbackView) -> Scored:
        """Boxes, and their weights. One of weight 0 or less is never asked for."""

    def request(self, view: FeedbackView) -> Request:
        request = top_boxes(*self.score(view), view.max_boxes.clamp_max(self.boxes))
        return replace(request, stop=self.stopping(view))


def whole(name: str, value: int) -> int:
    if type(value) is not int or value < 1:
        raise InputError(f"feedback.{name} must be a whole number from 1, not {value}.")
    return value


def regions_of(view: FeedbackView) -> Regions:
    if view.reading.regions is None:
        raise ValueError("the receiver's reading holds no regions")
    return view.reading.regions


def attention_of(view: FeedbackView) -> Tensor:
    if view.reading.attention is None:
        raise ValueError("the receiver's reading holds no attention")
    return view.reading.attention


def feature_gradient(view: FeedbackView, objective: Callable[[Tensor], Tensor]) -> Tensor:
    """The gradient [B,R,D] on the regions' features of objective(log-probabilities[B,A]) [B]."""
    regions = regions_of(view)
    if view.rescore is None:
        raise ValueError("the receiver has no method rescore")
    features = regions.features.detach().requires_grad_()
    with torch.enable_grad():
        value = objective(view.rescore(replace(regions, features=features)))
        [gradient] = torch.autograd.grad(value.sum(), features)
    return gradient * regions.valid[..., None]


def area(xyxy: Tensor) -> Tensor:
    return (xyxy[..., 2:] - xyxy[..., :2]).clamp_min(0).prod(-1)


def sureness(view: FeedbackView) -> Tensor:
    """The probability [B] that the receiver gives its own answer."""
    reading = view.reading
    if view.rescore and reading.regions:
        return view.rescore(reading.regions).amax(1).exp()
    if reading.logits is not None:
        return reading.logits.softmax(1).amax(1)
    raise ValueError("stop_above needs a receiver with logits, or with rescore")
