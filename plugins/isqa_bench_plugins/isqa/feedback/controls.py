"""Controls: no feedback, feedback that ignores the question, and feedback that knows the truth."""

from isqa_bench import FeedbackView, Request
from isqa_bench.kit import top_boxes
from isqa_bench_plugins.common.tensors import grid_boxes, seeded_uniform

from .base import ScoredBoxes, TopBoxesFeedback, area, positive_int, regions_of


class NoFeedback:
    """Requests no boxes."""

    def request(self, view: FeedbackView) -> Request:
        canvas, count = view.canvas, len(view.canvas)
        return Request(xyxy=canvas.new_zeros(count, 0, 4), weight=canvas.new_zeros(count, 0))


class RandomBoxes(TopBoxesFeedback):
    """Scores the receiver's regions at random, or the cells of a grid if it has no regions."""

    def __init__(self, boxes: int, grid: int, stop_above: float | None = None) -> None:
        super().__init__(boxes, stop_above)
        self.grid = positive_int("grid", grid)

    def score(self, view: FeedbackView) -> ScoredBoxes:
        regions = view.reading.regions
        xyxy = regions.xyxy if regions else grid_boxes(view.canvas, self.grid)
        scores = 1 - seeded_uniform(view.seed, xyxy.shape[1:2])
        return xyxy, scores * regions.valid if regions else scores


class Confidence(TopBoxesFeedback):
    """Scores each region by the detector's confidence that it is an object."""

    def score(self, view: FeedbackView) -> ScoredBoxes:
        regions = regions_of(view)
        return regions.xyxy, regions.confidence * regions.valid


class Oracle:
    """Requests the ground-truth boxes of the objects that the answer depends on."""

    def request(self, view: FeedbackView) -> Request:
        assert view.truth is not None
        xyxy = view.truth.xyxy
        # The sender divides weights by area, so this asks for all the objects equally.
        return top_boxes(xyxy, area(xyxy) * view.truth.weight, view.max_boxes)
