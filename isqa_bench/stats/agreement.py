"""How far raters agree with each other, and with a judge. What is undefined is NaN."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def alpha(counts: ArrayLike, means: ArrayLike, variances: ArrayLike) -> float:
    """Krippendorff's alpha for interval data, from each unit's ratings' count, mean and variance.

    It is 1 where raters agree, and 0 where they do no more than chance would. A unit that was
    rated once says nothing.
    """
    units = np.array([counts, means, variances], float)
    count, mean, variance = units[:, units[0] > 1]
    if not count.size:
        return math.nan
    squares = ((count - 1) * variance + count * (mean - np.average(mean, weights=count)) ** 2).sum()
    if squares < 1e-12:
        return math.nan
    return float(1 - np.average(variance, weights=count) / (squares / (count.sum() - 1)))


def correlations(pairs: pd.DataFrame) -> tuple[float, float]:
    """Pearson's and Spearman's, between a frame's two columns."""
    exact = pairs.round(12)  # or the last digits of equal values would be correlated
    return float(exact.corr().to_numpy()[0, 1]), float(exact.corr("spearman").to_numpy()[0, 1])
