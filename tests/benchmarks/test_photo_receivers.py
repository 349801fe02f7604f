"""A question about a sketch of a real photo, by each receiver that can answer one."""

import pytest
import torch

from helpers import receiver_view, skip_if_unavailable
from isqa_bench import DATASETS, RECEIVERS, Source
from isqa_bench.kit import stack_images
from isqa_bench_plugins.isqa.datasets.scenes.batches import plain_sketches


@pytest.mark.benchmark(group="eight questions on photos")
@pytest.mark.parametrize("name", ["mcan-dino", "blip"])
@torch.no_grad()
def test_reading(benchmark, real_photos, name):
    suite = DATASETS.build({"type": "coco-objects"}, source=Source(data=real_photos / "val"))
    asked = [*{each.image_id: each for each in suite.samples(60)}.values()]
    with skip_if_unavailable():
        receiver = RECEIVERS.build({"type": name})

    def unseen():
        """Each has its own photo, so that nothing is shared or remembered."""
        some = [asked.pop() for _ in range(8)]
        canvas = plain_sketches(stack_images(suite.image(each.image_id) for each in some), 0.1)
        return [receiver_view(canvas, [each.question for each in some])], {}

    assert len(benchmark.pedantic(receiver.read, setup=unseen, rounds=3).answers) == 8
