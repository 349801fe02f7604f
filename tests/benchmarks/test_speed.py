"""Each group compares ways to one result. Read the ratios within a group, not the times."""

import subprocess
import sys

import pytest
import torch

from helpers import scenes
from isqa_bench import DETECTORS
from isqa_bench.kit import draw_strokes, line_drawing, select_pixels
from isqa_bench_plugins.isqa.datasets.scenes.batches import pictures, plain_sketches
from isqa_bench_plugins.isqa.datasets.scenes.generator import SCENES
from referential_games import dense_lines


def by_sorting(ink, allowance):
    flat = ink.flatten(1)
    rank = flat.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
    return (flat * (rank < allowance[:, None])).view_as(ink)


@pytest.mark.benchmark(group="pixel selection")
@pytest.mark.parametrize("select", [select_pixels, by_sorting])
def test_selection(benchmark, select):
    ink, allowance = line_drawing(scenes(32)[1]), torch.full([32], 500)
    assert torch.equal(benchmark(select, ink, allowance), by_sorting(ink, allowance))


@pytest.mark.benchmark(group="region features")
@pytest.mark.parametrize("way", ["batched", "mmdet's, an image at a time"])
@torch.no_grad()
def test_regions(benchmark, way):
    detector = DETECTORS.build({"type": "sketch-rcnn"})
    canvas = plain_sketches(pictures(SCENES, SCENES.dev_scenes(32)), 0.03)
    rpn = detector.rcnn.rpn_head
    # It has one level of anchors, where the neck gives two.
    rpn.register_forward_pre_hook(lambda head, inputs: (inputs[0][:1],))

    def stock():
        return [
            detector.rcnn.predict(1 - each, detector._samples(each), rescale=False)
            for each in canvas.split(1)
        ]

    ours = way == "batched"
    find = (lambda: detector.detect(canvas).features) if ours else stock
    assert len(benchmark.pedantic(find, rounds=10, warmup_rounds=1)) == 32


@pytest.mark.benchmark(group="strokes, forward and backward")
@pytest.mark.parametrize("way", ["draw_strokes", "the dense formula"])
def test_strokes(benchmark, way):
    points, weights = torch.rand(32, 20, 2, 2).requires_grad_(), torch.rand(32, 1, 128, 128)

    def both_ways():
        ours = way == "draw_strokes"
        ink = draw_strokes(points, (128, 128)) if ours else dense_lines(points, 128)
        torch.autograd.grad((ink * weights).sum(), points)
        return ink

    ink = benchmark.pedantic(both_ways, rounds=4, warmup_rounds=1)
    assert torch.allclose(ink[:2], dense_lines(points[:2], 128), atol=2e-3)


@pytest.mark.benchmark(group="start-up")
@pytest.mark.parametrize(
    "arguments", [("-m", "isqa_bench", "list"), ("-c", "import torch")], ids=" ".join
)
def test_start_up(benchmark, arguments):
    def start():
        return subprocess.run([sys.executable, *arguments], capture_output=True)

    assert benchmark.pedantic(start, rounds=5).returncode == 0
