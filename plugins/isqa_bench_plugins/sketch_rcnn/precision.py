"""mAP@0.5 from mmdet's parts.

Its `eval_map` starts a process pool, whose spawned workers cannot import mmdet on mmcv-lite.
"""

from collections.abc import Sequence

import numpy as np
import torch
from mmengine.structures import InstanceData

from .detector import Truth


def mean_average_precision(found: Sequence[InstanceData], truth: Truth) -> float:
    """The mean over the kinds present in `truth`, one entry of each argument per image."""
    from mmdet.evaluation.functional.mean_ap import average_precision, tpfp_default

    labels = torch.cat([kinds for _, kinds in truth])
    precisions = []
    for kind in labels.unique():
        scores, hits = [], []
        for each, (boxes, kinds) in zip(found, truth, strict=True):
            scored = torch.cat([each.bboxes, each.scores[:, None]], 1)[each.labels == kind].numpy()
            true = boxes[kinds == kind].numpy()
            hits.append(tpfp_default(scored, true, np.empty((0, 4)), iou_thr=0.5)[0][0])
            scores.append(scored[:, 4])
        right = np.concatenate(hits)[np.argsort(-np.concatenate(scores))].cumsum()
        recall = right / int((labels == kind).sum())
        precisions.append(average_precision(recall, right / np.arange(1, len(right) + 1)))
    return float(np.mean(precisions))
