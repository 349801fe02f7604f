"""The detector `mmdet`, which wraps any two-stage MMDetection model."""

from pathlib import Path

import pytest
import torch

from helpers import episodes, scenes
from isqa_bench import DETECTORS, InputError
from isqa_bench.kit import line_drawing
from two_stage import FPN, SMALL, save_detector

C4 = """
_base_ = "mmdet::faster_rcnn/faster-rcnn_r50-caffe-c4_ms-1x_coco.py"
model = dict(roi_head=dict(bbox_roi_extractor=dict(roi_layer=dict(output_size=4)),
                           bbox_head=dict(roi_feat_size=2)))
"""
TINY = "steps=2 batch_size=2 dev_scenes=1 sketches=2"


def build(settings, **more):
    params = {key.removeprefix("detector."): value for key, value in settings.items()}
    return DETECTORS.build({"type": "mmdet", **params, **more})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "width"),
    [
        (SMALL.format(FPN), 1024),
        (SMALL.format("mask_rcnn/mask-rcnn_r50_fpn_1x_coco.py"), 1024),
        (SMALL.format("cascade_rcnn/cascade-rcnn_r50_fpn_1x_coco.py"), 1024),
        (SMALL.format("double_heads/dh-faster-rcnn_r50_fpn_1x_coco.py"), 1024),
        (SMALL.format("sparse_rcnn/sparse-rcnn_r50_fpn_1x_coco.py"), 256),
        (C4, 2048),
    ],
    ids=["faster", "mask", "cascade", "double", "sparse", "c4"],
)
def test_each_family_gives_regions_with_gradients_to_the_canvas(tmp_path, config, width):
    detector = build(save_detector(tmp_path, config), regions=3, scale=0.5)
    canvas = (1 - line_drawing(scenes(3)[1][1:])).requires_grad_()
    regions = detector.detect(canvas)
    assert regions.features.shape == (2, 3, width) and regions.valid.any(1).all()
    assert 0 <= regions.xyxy.min() and regions.xyxy.max() <= 128
    regions.features[0].square().sum().backward()
    assert canvas.grad[0].any() and not canvas.grad[1].any()


def test_the_features_are_what_the_detector_classifies(tmp_path):
    detector = build(save_detector(tmp_path))
    regions = detector.detect(1 - line_drawing(scenes(1)[1]))
    scores = detector.rcnn.roi_head.bbox_head.fc_cls(regions.features).softmax(-1)
    assert torch.allclose(1 - scores[..., -1], regions.confidence, atol=1e-6)


@pytest.mark.slow
def test_one_command_refits_mcan_and_ties_it_to_those_weights(cli, tmp_path):
    save_detector(tmp_path)
    files = "detector.config=detector.py detector.checkpoint=detector.pth detector.regions=4"
    outcome = cli(f"train mcan --name own --set detector=mmdet {files} {TINY}")
    assert outcome.code == 0, outcome.err
    play = "run --json --plugin models/own.json --receiver own --sender edges --budget 0.05"
    [row] = cli(f"{play} --feedback attention --limit 2 --metric cost").results
    assert all(episode.turns[0].boxes for episode in episodes(row))
    teach = "train pragmatic --plugin models/own.json --set receiver=own steps=1 batch_size=1"
    assert cli(f"{teach} dev_scenes=1").code == 0

    save_detector(tmp_path, seed=1)
    outcome = cli(f"{play} --feedback attention --limit 2 --metric cost")
    assert outcome.code == 2 and "fitted on other weights of the detector mmdet" in outcome.error


def test_what_is_no_two_stage_detector_with_its_weights_is_refused(cli, tmp_path):
    settings = save_detector(tmp_path)
    with pytest.raises(InputError, match="not a two-stage detector"):
        build(settings, config="mmdet::retinanet/retinanet_r50_fpn_1x_coco.py")
    with pytest.raises(InputError, match=r"detector\.pth: not weights for this config"):
        build(settings, config=f"mmdet::{FPN}")
    Path(settings["detector.checkpoint"]).write_text("<html>")
    with pytest.raises(InputError, match="not weights"):
        build(settings)
    outcome = cli("train mcan --set detector=mmdet detector.config=detector.py")
    assert outcome.code == 2 and "needs --set detector.checkpoint=" in outcome.error
