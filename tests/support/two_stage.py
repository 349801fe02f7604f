"""MMDetection's own two-stage configs, made small, with weights that nothing has trained."""

import torch
from mmengine import Config
from mmengine.logging import HistoryBuffer
from mmengine.registry import DefaultScope

from isqa_bench.kit import enable_mmdet

FPN = "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py"
SMALL = """
_base_ = "mmdet::{}"
model = dict(backbone=dict(base_channels=4, stem_channels=4),
             neck=dict(in_channels=[16, 32, 64, 128]))
"""


def save_detector(folder, text=SMALL.format(FPN), seed=0):  # noqa: B008
    """Return the settings of the detector `mmdet`."""
    enable_mmdet()
    from mmdet.registry import MODELS

    config, checkpoint = folder / "detector.py", folder / "detector.pth"
    config.write_text(text)
    torch.manual_seed(seed)
    with DefaultScope.overwrite_default_scope("mmdet"):
        model = MODELS.build(Config.fromfile(str(config)).model)
    if hasattr(model.rpn_head, "init_proposal_bboxes"):  # at random, they lie off the canvas
        model.rpn_head.init_weights()
    # As a Runner saves it, with pickled objects.
    torch.save({"state_dict": model.state_dict(), "message_hub": HistoryBuffer()}, checkpoint)
    return {"detector.config": str(config), "detector.checkpoint": str(checkpoint)}
