"""The arithmetic of the measures of structure, on rows of features."""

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
    """Of two sets of distances, over the pairs i < j of rows. NaN if either never varies."""
    return _correlation(*(_distances(each, ranked) for each in (first, second)))


def pair_p_value(first: ArrayLike, second: ArrayLike, ranked: bool) -> float:
    """Mantel's test. Pairs are not independent, so whole rows are shuffled."""
    fixed, square = _distances(first, ranked), squareform(_distances(second, ranked))
    rng, own = np.random.default_rng(0), _correlation(fixed, squareform(square))
    orders = (rng.permutation(len(square)) for _ in range(_SHUFFLES))
    shuffled = (squareform(square[each][:, each], checks=False) for each in orders)
    return (1 + sum(_correlation(fixed, each) >= own - 1e-12 for each in shuffled)) / (
        1 + _SHUFFLES
    )


def _distances(rows: ArrayLike, ranked: bool) -> Floats:
    points = np.asarray(rows, float)
    distances = pdist(points.reshape(len(points), -1)).round(9)
    return stats.rankdata(distances) if ranked else distances


def _correlation(first: Floats, second: Floats) -> float:
    if len(first) < 2 or not (np.ptp(first) and np.ptp(second)):
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def mutual_information(counts: ArrayLike) -> float:
    """In bits, between the rows and the columns of a table of counts."""
    table = np.asarray(counts, float)
    rows, columns, both = (
        stats.entropy(e, base=2) for e in (table.sum(1), table.sum(0), table.ravel())
    )
    return float(rows + columns - both)


def information_beyond_chance(labels: ArrayLike, clusters: ArrayLike) -> tuple[float, float]:
    """Mutual information less its mean over all shuffles of the labels, and in full."""
    table = stats.contingency.crosstab(np.asarray(labels), np.asarray(clusters)).count
    total, rows, columns = table.sum(), table.sum(1)[:, None, None], table.sum(0)[:, None]
    cell = np.arange(1, min(rows.max(), columns.max()) + 1)
    ways = _log_choose(rows, cell) + _log_choose(total - rows, columns - cell)
    chances = np.exp(ways - _log_choose(total, columns))  # of each count in each cell
    expected = (chances * cell / total * np.log2(total * cell / (rows * columns))).sum()
    full = mutual_information(table)
    return round(full - float(expected), 12), full


def _log_choose(count: ArrayLike, chosen: ArrayLike) -> Floats:
    """Minus infinity where there is no way."""
    n, k = np.asarray(count), np.asarray(chosen)
    found: Floats = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    return found


def cluster(features: Floats, count: int) -> NDArray[np.int32]:
    """By k-means, into fewer clusters where there are fewer different rows."""
    count = min(count, len(np.unique(features, axis=0)))
    with warnings.catch_warnings(action="ignore"):  # of a cluster that ends up empty
        return kmeans2(features, count, minit="++", seed=0)[1]


def probe_accuracy(features: Floats, labels: ArrayLike) -> float:
    """The share of rows whose class a ridge classifier tells, each row held out once."""
    classes = pd.factorize(np.asarray(labels))[0]
    if classes.max() < 1:
        return math.nan
    # Each class is dealt evenly, so that none is rarer in training for being in the test.
    folds = np.argsort(np.argsort(classes, kind="stable")) % _FOLDS
    scaled = (features - features.mean(0)) / (features.std(0) + 1e-6) / math.sqrt(features.shape[1])
    targets, right = np.eye(classes.max() + 1)[classes], 0
    for held in (folds == fold for fold in np.unique(folds)):
        known = scaled[~held]
        gram = known.T @ known + _RIDGE * np.eye(known.shape[1])
        scores = scaled[held] @ np.linalg.solve(gram, known.T @ targets[~held])
        right += (scores.argmax(1) == classes[held]).sum()
    return float(right / len(classes))
