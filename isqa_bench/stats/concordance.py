"""The area under the ROC curve, for judgements of two levels or of several."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata


def auc(scores: ArrayLike, outcomes: ArrayLike, groups: ArrayLike | None = None) -> float:
    """Return the AUC: the share of pairs with different outcomes that the scores order correctly.

    A tie counts as half. With `groups`, only pairs within a group count. It is NaN without a pair.
    """
    ranks, levels = rankdata(scores, "dense"), np.asarray(outcomes)
    span = len(ranks) + 1  # each group has its at_level range of keys
    starts = span * (0 * ranks if groups is None else pd.factorize(np.asarray(groups))[0])
    keys, wins, pairs = starts + ranks, 0.0, 0
    for level in np.unique(levels)[1:]:
        lower, at_level = np.sort(keys[levels < level]), levels == level
        first = lower.searchsorted(starts[at_level])
        below, up_to = (
            lower.searchsorted(keys[at_level]),
            lower.searchsorted(keys[at_level], "right"),
        )
        wins += ((below + up_to) / 2 - first).sum()
        pairs += (lower.searchsorted(starts[at_level] + span) - first).sum()
    return float(wins / pairs) if pairs else math.nan
