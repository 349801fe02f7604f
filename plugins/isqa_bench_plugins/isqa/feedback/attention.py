"""The regions that the receiver attends to."""

from isqa_bench import FeedbackView

from .pointer import Pointer, Scored, attention_of, regions_of


class Attention(Pointer):
    def score(self, view: FeedbackView) -> Scored:
        regions = regions_of(view)
        return regions.xyxy, attention_of(view) * regions.valid
