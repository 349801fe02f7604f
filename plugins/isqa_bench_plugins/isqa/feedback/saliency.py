"""Per-region gradients. Unlike Eq. 7a, nothing is summed over the regions."""

from isqa_bench import FeedbackView

from .pointer import Pointer, Scored, feature_gradient, regions_of


class Saliency(Pointer):
    def score(self, view: FeedbackView) -> Scored:
        gradient = feature_gradient(view, lambda log_probs: log_probs.amax(1))
        return regions_of(view).xyxy, gradient.norm(dim=-1)
