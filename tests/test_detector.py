import subprocess
import sys

import pytest
import torch
from mmengine.structures import InstanceData

from isqa_bench import DETECTORS
from isqa_bench.kit import enable_mmdet
from isqa_bench_plugins.scenes.batches import dev_scenes, pictures, plain_sketches
from isqa_bench_plugins.sketch_rcnn.precision import mean_average_precision
from isqa_bench_plugins.sketch_rcnn.recipe import mean_ap

enable_mmdet()


@pytest.fixture(scope="module")
def detector():
    return DETECTORS.build({"type": "sketch-rcnn"})


def test_it_is_mmdetections_faster_rcnn_and_finds_the_objects(detector):
    from mmdet.models import FasterRCNN

    assert type(detector.rcnn) is FasterRCNN
    assert mean_ap(detector, dev_scenes(48), budget=0.1) > 0.9


def test_gradients_reach_the_canvas_and_not_the_weights(detector):
    canvas = plain_sketches(pictures(dev_scenes(2)), 0.05).requires_grad_()
    detector.detect(canvas).features.sum().backward()
    assert canvas.grad.abs().sum() > 0
    assert all(weight.grad is None for weight in detector.parameters())


def test_map_against_a_case_worked_on_paper():
    # Kind 0: a hit, a miss, a hit, so AP = (1 + 2/3) / 2. Kind 1 is never found, so AP = 0.
    boxes = torch.tensor([[0.0, 0, 10, 10], [20, 20, 30, 30], [40, 40, 50, 50]])
    found = InstanceData(
        bboxes=boxes[[0, 2, 1]],
        labels=torch.tensor([0, 0, 0]),
        scores=torch.tensor([0.9, 0.8, 0.7]),
    )
    truth = [(boxes, torch.tensor([0, 0, 1]))]
    assert mean_average_precision([found], truth) == pytest.approx(5 / 12)


def test_roi_align_has_the_right_values_and_gradient():
    from mmcv.ops import roi_align

    def pool(features):
        rois = torch.tensor([[0, 1, 0, 5, 4]], dtype=torch.double)
        return roi_align(features, rois, (1, 2), 1.0, 2, "avg", True)

    ramp = torch.arange(6, dtype=torch.double).expand(1, 1, 6, 6).contiguous()
    assert pool(ramp).flatten().tolist() == [1.5, 3.5]
    assert torch.autograd.gradcheck(pool, torch.rand_like(ramp).requires_grad_())


def test_nms_keeps_the_better_of_two_overlapping_boxes():
    from mmcv.ops import nms

    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]])
    assert nms(boxes, torch.tensor([0.5, 0.9, 0.7]), 0.5)[1].tolist() == [1, 2]


def test_the_detector_and_the_trainer_work_where_opencv_does_not_import(tmp_path, write):
    write("cv2.py", "raise ImportError('libGL.so.1: cannot open shared object file')")
    command = "train sketch-rcnn --set steps=1 batch_size=2 dev_scenes=2".split()
    done = subprocess.run(
        [sys.executable, "-m", "isqa_bench", *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Dev mAP@0.5" in done.stdout
