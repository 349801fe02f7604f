"""The control `random-lines`, and `people`. The senders that fit strokes are in `common`."""

from isqa_bench import Svg
from isqa_bench.kit import select_strokes
from isqa_bench.referential import Strokes, StrokeView
from isqa_bench_plugins.common.tensors import seeded_uniform


class RandomLines:
    """Draws random lines, whatever the picture shows."""

    def draw(self, view: StrokeView) -> Strokes:
        return Strokes(points=seeded_uniform(view.seed, (view.strokes, 2, 2)))


class People:
    """Sends each recorded sketch in the first round, as far as a budget in bits allows."""

    def draw(self, view: StrokeView) -> Svg:
        sketches = Svg([svg if view.round == 1 else None for svg in view.recorded])
        return sketches if view.bits is None else select_strokes(sketches, view)
