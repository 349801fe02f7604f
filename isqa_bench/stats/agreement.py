"""Measures of agreement between raters, and between raters and a judge. Undefined ones are NaN."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata


def alpha(counts: ArrayLike, means: ArrayLike, variances: ArrayLike) -> float:
    """Return Krippendorff's alpha for interval data.

    The arguments give the count, mean and variance of each item's ratings. Alpha is 1 for perfect
    agreement and 0 for agreement by chance. Items that were rated only once are ignored.
    """
    items = np.array([counts, means, variances], float)
    count, mean, variance = items[:, items[0] > 1]
    if not count.size:
        return math.nan
    squares = ((count - 1) * variance + count * (mean - np.average(mean, weights=count)) ** 2).sum()
    if squares < 1e-12:
        return math.nan
    return float(1 - np.average(variance, weights=count) / (squares / (count.sum() - 1)))


def correlations(pairs: pd.DataFrame) -> tuple[float, float]:
    """Return the Pearson and the Spearman correlation of a frame's two columns."""
    exact = pairs.round(12)  # otherwise rounding noise in equal values would be correlated
    return float(exact.corr().to_numpy()[0, 1]), float(exact.corr("spearman").to_numpy()[0, 1])


def auc(scores: ArrayLike, outcomes: ArrayLike, groups: ArrayLike | None = None) -> float:
    """Return the AUC: the share of pairs with different outcomes that the scores order correctly.

    A tie counts as half. With `groups`, only pairs within a group count. It is NaN without a pair.
    """
    ranks, levels = rankdata(scores, "dense"), np.asarray(outcomes)
    span = len(ranks) + 1  # each group has its own range of keys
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
