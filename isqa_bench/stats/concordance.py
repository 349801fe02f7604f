"""The area under the ROC curve, for judgements of two levels or of several."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata


def auc(scores: ArrayLike, outcomes: ArrayLike, groups: ArrayLike | None = None) -> float:
    """Of the pairs whose outcomes differ, the share that the scores put in the same order.

    A tie counts a half. With `groups`, only pairs within one count. With no pair it is NaN.
    """
    ranks, levels = rankdata(scores, "dense"), np.asarray(outcomes)
    span = len(ranks) + 1  # each group has its own range of keys
    starts = span * (0 * ranks if groups is None else pd.factorize(np.asarray(groups))[0])
    keys, wins, pairs = starts + ranks, 0.0, 0
    for level in np.unique(levels)[1:]:
        lower, own = np.sort(keys[levels < level]), levels == level
        first = lower.searchsorted(starts[own])
        below, up_to = lower.searchsorted(keys[own]), lower.searchsorted(keys[own], "right")
        wins += ((below + up_to) / 2 - first).sum()
        pairs += (lower.searchsorted(starts[own] + span) - first).sum()
    return float(wins / pairs) if pairs else math.nan
