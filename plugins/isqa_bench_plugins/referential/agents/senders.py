"""The control `random-lines`. The senders that fit strokes to edges are in `common`."""

from isqa_bench.referential import Strokes, StrokeView
from isqa_bench_plugins.common.tensors import seeded_uniform


class RandomLines:
    """Draws random lines, whatever the picture shows."""

    def draw(self, view: StrokeView) -> Strokes:
        return Strokes(points=seeded_uniform(view.seed, (view.strokes, 2, 2)))
