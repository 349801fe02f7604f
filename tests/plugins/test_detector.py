"""The detector `sketch-rcnn`, and the mmcv ops that it runs on."""

import copy
import subprocess
import sys

import pytest
import torch

from isqa_bench import DETECTORS
from isqa_bench.kit import enable_mmdet, mean_average_precision
from isqa_bench_plugins.isqa.datasets.scenes.batches import pictures, plain_sketches, true_boxes
from isqa_bench_plugins.isqa.datasets.scenes.generator import SCENES
from isqa_bench_plugins.isqa.detectors.sketch_rcnn.detector import SketchRCNN
from isqa_bench_plugins.isqa.detectors.sketch_rcnn.proposals import propose

enable_mmdet()


@pytest.fixture(scope="module")
def detector():
    return DETECTORS.build({"type": "sketch-rcnn"})


def test_it_is_mmdetections_faster_rcnn_and_finds_the_objects(detector):
    from mmdet.models import FasterRCNN

    assert type(detector.rcnn) is FasterRCNN
    scenes = SCENES.dev_scenes(48)
    detections = detector.detections(plain_sketches(pictures(SCENES, scenes), 0.1))
    assert (
        mean_average_precision(detections, [true_boxes(SCENES, scene) for scene in scenes])[0] > 0.9
    )


@pytest.mark.parametrize(("budget", "levels"), [(0, 1), (0.01, 1), (1, 1), (1, 2)])
def test_batched_proposals_are_mmdetections_own(detector, budget, levels):
    if levels > 1:  # untrained, and with more room than there are boxes
        model = copy.deepcopy(DETECTORS.component("sketch-rcnn").params["model"])
        model["rpn_head"]["anchor_generator"]["strides"] = [8, 16]
        model["test_cfg"]["rpn"].update(nms_pre=20, max_per_img=50)
        detector = SketchRCNN(model, None).eval()
    canvas = plain_sketches(pictures(SCENES, SCENES.dev_scenes(4)), budget)
    features, head = detector.extract(canvas), detector.rcnn.rpn_head
    stock = head.predict(features, detector._samples(canvas))
    for boxes, there, wanted in zip(*propose(head, features, (128, 128)), stock, strict=True):
        assert torch.equal(boxes[there], wanted.bboxes)


def test_a_detector_that_enlarges_its_canvas_answers_in_the_canvas_s_pixels(detector):
    declared = DETECTORS.component("sketch-rcnn")
    enlarging = SketchRCNN(declared.params["model"], declared.weights.path, short_side=128)
    scenes = SCENES.dev_scenes(2)
    small = plain_sketches(pictures(SCENES, scenes), 1)[..., ::2, ::2]
    large = torch.nn.functional.interpolate(small, 128, mode="bilinear")
    assert torch.equal(2 * enlarging.detect(small).xyxy, detector.detect(large).xyxy)
    assert torch.equal(2 * enlarging.detections(small)[0][0], detector.detections(large)[0][0])

    def losses(model, canvas, scale):
        torch.manual_seed(0)
        truth = [
            (scale * boxes, kinds)
            for boxes, kinds in (true_boxes(SCENES, scene) for scene in scenes)
        ]
        return model.losses(model.extract(canvas), canvas, truth)

    assert losses(enlarging, small, 0.5) == losses(detector, large, 1)


def test_gradients_reach_the_canvas_and_not_the_weights(detector):
    canvas = plain_sketches(pictures(SCENES, SCENES.dev_scenes(2)), 0.05).requires_grad_()
    detector.detect(canvas).features.sum().backward()
    assert canvas.grad.abs().sum() > 0
    assert all(weight.grad is None for weight in detector.parameters())


def test_map_against_a_case_worked_on_paper():
    # Kind 0: a hit, a miss, a hit, so AP = (1 + 2/3) / 2. Kind 1 is never found, so AP = 0.
    boxes = torch.tensor([[0.0, 0, 10, 10], [20, 20, 30, 30], [40, 40, 50, 50]])
    detections = boxes[[0, 2, 1]], torch.tensor([0, 0, 0]), torch.tensor([0.9, 0.8, 0.7])
    truth = [(boxes, torch.tensor([0, 0, 1]))]
    assert mean_average_precision([detections], truth) == pytest.approx((5 / 12, 2 / 3 * 5 / 6))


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


@pytest.mark.slow
def test_the_detector_and_the_trainer_work_where_opencv_does_not_import(tmp_path, write):
    write("cv2.py", "raise ImportError('libGL.so.1: cannot open shared object file')")
    command = "train sketch-rcnn --set steps=1 batch_size=2 dev_scenes=2".split()
    done = subprocess.run(
        [sys.executable, "-m", "isqa_bench", *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Dev mAP@0.5" in done.stdout


def test_under_autocast_each_of_300_canvases_keeps_its_own_regions(detector):
    canvas = plain_sketches(pictures(SCENES, SCENES.dev_scenes(2)), 1)[..., :32, :32].repeat(
        150, 1, 1, 1
    )
    features = detector.extract(canvas)
    with torch.autocast("cpu", torch.bfloat16):
        cast = detector.regions(features, canvas)
    assert torch.equal(cast.features, detector.regions(features, canvas).features)
