"""The statistics behind the metrics of structure. Each works on an array with a row per item."""

import math
import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import pdist, squareform

Floats = NDArray[np.float64]

_SHUFFLES = 999
_FOLDS, _RIDGE = 5, 0.1


def pair_correlation(first: ArrayLike, second: ArrayLike, ranked: bool) -> float:
    """Return the correlation between two arrays' distances over all pairs of rows.

    It is Spearman's if `ranked`, and Pearson's otherwise. It is NaN if either is constant.
    """
    return _correlation(_distances(first, ranked), _distances(second, ranked))


def pair_p_value(first: ArrayLike, second: ArrayLike, ranked: bool) -> float:
    """Return the one-sided p-value of `pair_correlation`, by Mantel's test.

    Pairs are not independent, so the test shuffles whole rows.
    """
    fixed, matrix = _distances(first, ranked), squareform(_distances(second, ranked))
    observed, rng = _correlation(fixed, squareform(matrix)), np.random.default_rng(0)
    orders = (rng.permutation(len(matrix)) for _ in range(_SHUFFLES))
    shuffled = (squareform(matrix[order][:, order], checks=False) for order in orders)
    as_high = sum(_correlation(fixed, distances) >= observed - 1e-12 for distances in shuffled)
    return (1 + as_high) / (1 + _SHUFFLES)


def _distances(rows: ArrayLike, ranked: bool) -> Floats:
    points = np.asarray(rows, float)
    distances = pdist(points.reshape(len(points), -1)).round(9)
    return stats.rankdata(distances) if ranked else distances


def _correlation(first: Floats, second: Floats) -> float:
    if len(first) < 2 or not (np.ptp(first) and np.ptp(second)):
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def mutual_information(counts: ArrayLike) -> float:
    """Return the mutual information, in bits, between a contingency table's rows and columns."""
    table = np.asarray(counts, float)
    rows, columns, joint = (
        stats.entropy(totals, base=2) for totals in (table.sum(1), table.sum(0), table.ravel())
    )
    return float(rows + columns - joint)


def information_beyond_chance(labels: ArrayLike, clusters: ArrayLike) -> tuple[float, float]:
    """Return the mutual information minus its exact mean under shuffled labels, and uncorrected."""
    table = stats.contingency.crosstab(np.asarray(labels), np.asarray(clusters)).count
    total, rows, columns = table.sum(), table.sum(1)[:, None, None], table.sum(0)[:, None]
    count = np.arange(1, min(rows.max(), columns.max()) + 1)
    log_ways = _log_choose(rows, count) + _log_choose(total - rows, columns - count)
    probability = np.exp(log_ways - _log_choose(total, columns))  # of each count in each cell
    expected = (probability * count / total * np.log2(total * count / (rows * columns))).sum()
    uncorrected = mutual_information(table)
    return round(uncorrected - float(expected), 12), uncorrected


def _log_choose(count: ArrayLike, chosen: ArrayLike) -> Floats:
    """Return the log of the binomial coefficient, which is minus infinity where that is 0."""
    n, k = np.asarray(count), np.asarray(chosen)
    result: Floats = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    return result


def cluster(features: Floats, count: int) -> NDArray[np.int32]:
    """Return each row's k-means cluster. There are never more clusters than distinct rows."""
    count = min(count, len(np.unique(features, axis=0)))
    with warnings.catch_warnings(action="ignore"):  # scipy warns of a cluster that ends up empty
        return kmeans2(features, count, minit="++", seed=0)[1]


def probe_accuracy(features: Floats, labels: ArrayLike) -> float:
    """Return a ridge classifier's cross-validated accuracy, or NaN if there is only one class."""
    classes = pd.factorize(np.asarray(labels))[0]
    if classes.max() < 1:
        return math.nan
    # The folds are stratified, so that no class is rarer in training for being in the test fold.
    folds = np.argsort(np.argsort(classes, kind="stable")) % _FOLDS
    scaled = (features - features.mean(0)) / (features.std(0) + 1e-6) / math.sqrt(features.shape[1])
    one_hot, correct = np.eye(classes.max() + 1)[classes], 0
    for fold in np.unique(folds):
        is_test = folds == fold
        train = scaled[~is_test]
        gram = train.T @ train + _RIDGE * np.eye(train.shape[1])
        scores = scaled[is_test] @ np.linalg.solve(gram, train.T @ one_hot[~is_test])
        correct += (scores.argmax(1) == classes[is_test]).sum()
    return float(correct / len(classes))
