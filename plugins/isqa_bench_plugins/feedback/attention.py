"""The regions that the receiver attends to."""

from isqa_bench import FeedbackView

from .pointer import Pointer, Scored, regions_of


class Attention(Pointer):
    def score(self, view: FeedbackView) -> Scored:
        regions, attention = regions_of(view), view.reading.attention
        if attention is None:
            raise ValueError("the receiver's reading holds no attention")
        return regions.xyxy, attention * regions.valid
