"""Controls: no feedback, feedback that ignores the question, and feedback that knows the truth."""

from isqa_bench import FeedbackView, Request
from isqa_bench.kit import top_boxes
from isqa_bench_plugins.common.grid import grid_boxes
from isqa_bench_plugins.common.tensors import seeded_uniform

from .pointer import Pointer, Scored, area, regions_of, whole


class NoFeedback:
    def request(self, view: FeedbackView) -> Request:
        games = len(view.canvas)
        return Request(
            xyxy=view.canvas.new_zeros(games, 0, 4), weight=view.canvas.new_zeros(games, 0)
        )


class RandomBoxes(Pointer):
    """Draws from the receiver's regions, as the other methods do, or else from a grid."""

    def __init__(self, boxes: int, grid: int, stop_above: float | None = None) -> None:
        super().__init__(boxes, stop_above)
        self.grid = whole("grid", grid)

    def score(self, view: FeedbackView) -> Scored:
        regions = view.reading.regions
        xyxy = regions.xyxy if regions else grid_boxes(view.canvas, self.grid)
        lots = 1 - seeded_uniform(view.seed, xyxy.shape[1:2])
        return xyxy, lots * regions.valid if regions else lots


class Confidence(Pointer):
    def score(self, view: FeedbackView) -> Scored:
        regions = regions_of(view)
        return regions.xyxy, regions.confidence * regions.valid


class Oracle:
    def request(self, view: FeedbackView) -> Request:
        assert view.truth is not None
        xyxy = view.truth.xyxy
        # The sender divides weights by area, so this asks for all the objects equally.
        return top_boxes(xyxy, area(xyxy) * view.truth.weight, view.max_boxes)
