"""The two ends of the scale: no feedback, and feedback that knows where the answer is."""

from isqa_bench import FeedbackView, Request
from isqa_bench.kit import top_boxes


class NoFeedback:
    def request(self, view: FeedbackView) -> Request:
        games = len(view.canvas)
        return Request(
            xyxy=view.canvas.new_zeros(games, 0, 4), weight=view.canvas.new_zeros(games, 0)
        )


class Oracle:
    def request(self, view: FeedbackView) -> Request:
        assert view.truth is not None
        xyxy = view.truth.xyxy
        # The sender divides weights by area, so this asks for all the objects equally.
        area = (xyxy[..., 2:] - xyxy[..., :2]).prod(-1)
        return top_boxes(xyxy, area * view.truth.weight, view.max_boxes)
