"""A detector's mean average precision at an IoU of 0.5, built from mmdet's parts.

mmdet's own `eval_map` starts a process pool, whose workers cannot import mmdet on mmcv-lite.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..compat.mmdetection import enable_mmdet


def mean_average_precision(
    found: Sequence[tuple[Tensor, Tensor, Tensor]], truth: Sequence[tuple[Tensor, Tensor]]
) -> tuple[float, float]:
    """Return the mean AP over the classes in `truth`, and that mean weighted by their box counts.

    Each image has its boxes, labels and scores in `found`, and its boxes and labels in `truth`.
    """
    enable_mmdet()
    from mmdet.evaluation.functional.mean_ap import average_precision, tpfp_default

    counts = Counter(label for _, labels in truth for label in labels.tolist())
    if not counts:
        raise ValueError("mAP needs at least one true box")
    scores: dict[int, list[float]] = defaultdict(list)
    hits: dict[int, list[float]] = defaultdict(list)
    no_ignored_boxes = np.empty((0, 4))
    for (boxes, labels, confidence), (true_boxes, true_labels) in zip(found, truth, strict=True):
        detections = torch.cat([boxes, confidence[:, None]], 1).cpu().numpy()
        classes = labels.cpu().numpy()
        for label in np.unique(classes).tolist():
            detected = detections[classes == label]
            targets = true_boxes[true_labels == label].cpu().numpy()
            is_hit, _ = tpfp_default(detected, targets, no_ignored_boxes, iou_thr=0.5)
            hits[label] += is_hit[0].tolist()
            scores[label] += detected[:, 4].tolist()
    precisions = []
    for label, count in counts.items():
        right = np.array(hits[label])[np.argsort(-np.array(scores[label]), kind="stable")].cumsum()
        precisions.append(average_precision(right / count, right / np.arange(1, len(right) + 1)))
    return float(np.mean(precisions)), float(np.average(precisions, weights=[*counts.values()]))
