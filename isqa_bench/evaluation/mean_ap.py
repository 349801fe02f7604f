"""mAP@0.5 from mmdet's parts.

Its `eval_map` starts a process pool, whose spawned workers cannot import mmdet on mmcv-lite.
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
    """The mean over the classes in `truth`, and the mean weighted by each one's number of boxes.

    Each image has its boxes, labels and scores in `found`, and its boxes and labels in `truth`.
    """
    enable_mmdet()
    from mmdet.evaluation.functional.mean_ap import average_precision, tpfp_default

    counts = Counter(label for _, labels in truth for label in labels.tolist())
    if not counts:
        raise ValueError("mAP needs at least one true box")
    scores: dict[int, list[float]] = defaultdict(list)
    hits: dict[int, list[float]] = defaultdict(list)
    for (boxes, labels, sureness), (true, kinds) in zip(found, truth, strict=True):
        scored, names = torch.cat([boxes, sureness[:, None]], 1).cpu().numpy(), labels.cpu().numpy()
        for label in np.unique(names).tolist():
            own, wanted = scored[names == label], true[kinds == label].cpu().numpy()
            hits[label] += tpfp_default(own, wanted, np.empty((0, 4)), iou_thr=0.5)[0][0].tolist()
            scores[label] += own[:, 4].tolist()
    precisions = []
    for label, count in counts.items():
        right = np.array(hits[label])[np.argsort(-np.array(scores[label]), kind="stable")].cumsum()
        precisions.append(average_precision(right / count, right / np.arange(1, len(right) + 1)))
    return float(np.mean(precisions)), float(np.average(precisions, weights=[*counts.values()]))
