"""Simulated data sets whose truth is known, for measuring the level of intervals and verdicts.

`python tests/support/simulation.py` prints the table of docs/concepts/statistics.md.
"""

from itertools import product

import numpy as np

from isqa_bench.stats.intervals import Clusters
from isqa_bench.stats.paired import paired

PERCENT = (0, 100)

# An image's number of questions is one of these, whatever its kind.
SIZES = {
    "1": [1],
    "5": [5],
    "20": [20],
    "100": [100],
    "1 to 7": range(1, 8),
    "1 to 100": range(1, 101),
    "mostly 2, a few 100": [2] * 9 + [100],
}


def worlds(images):
    """Kinds of image, as rows of (share, one method's chance, the other's, how often they agree).

    A kind is hardest to allow for where a sample holds about as many of it as `expected`.
    """
    spread = np.linspace(0.05, 0.95, 10)
    yield "alike", [(1, 0.6, 0.6, 0)]
    yield "alike", [(1, 0.7, 0.6, 0.5)]
    yield "varied", [(0.1, a, a, 0) for a in spread]
    yield "varied", [(0.1, a, b, 0) for a, b in zip(spread, np.roll(spread, 3), strict=True)]
    yield "varied", [(0.25, 1, 0.5, 0), (0.75, 0.5, 0.5, 1)]
    yield "near the ceiling", [(1, 0.99, 0.99, 0)]
    yield "near the ceiling", [(0.9, 1, 0.98, 0), (0.1, 0.8, 0.98, 0)]
    for expected in (0.5, 1, 2, 3.2, 4.2, 6, 8):
        if (rare := expected / images) > 0.45:
            continue
        usual = 1 - rare
        yield "rare hard images", [(usual, 0.9, 0.9, 0), (rare, 0.1, 0.1, 0)]
        yield "rare hard images", [(usual, 1, 1, 1), (rare, 0, 0.5, 0)]
        yield "rare hard images", [(usual, 0.55, 0.55, 0), (rare, 0, 0, 0)]
        for chance, alike in ((0.9, 0), (1, 1), (0.6, 0)):
            steady = chance * usual
            yield "equal, one fails rarely", [(usual, chance, steady, alike), (rare, 0, steady, 0)]
        yield "equal, one fails rarely", [(usual, 1, 1 - rare / usual, 1), (rare, 0, 1, 0)]
        yield "differ only rarely", [(usual, 0.7, 0.7, 1), (rare, 1, 0, 0)]
        yield "differ only rarely", [(usual, 0.7, 0.7, 1), (rare / 2, 1, 0, 0), (rare / 2, 0, 1, 0)]


def draw(rng, kinds, sizes, images):
    """Each question's image, and two methods' scores."""
    kinds = np.array(kinds, float)
    labels = np.repeat(np.arange(images), rng.choice(sizes, images))
    _, first, second, alike = kinds[rng.choice(len(kinds), images, p=kinds[:, 0])][labels].T
    luck, own, coin = rng.random((3, len(labels)))
    return labels, 100.0 * (luck < first), 100.0 * (np.where(coin < alike, luck, own) < second)


def rates(kinds, sizes, images, trials, seed=0):
    """How often a score's and a difference's intervals hold the truth, and a winner is false."""
    rng, table = np.random.default_rng(seed), np.array(kinds, float)
    truth, other = 100 * table[:, 0] @ table[:, 1:3]
    gap, counts = round(truth - other, 9), np.zeros(3)
    for _ in range(trials):
        labels, first, second = draw(rng, kinds, sizes, images)
        clusters = Clusters(labels)
        score, change = clusters.estimate(first, PERCENT), paired(clusters, first, second, PERCENT)
        counts += (
            score["low"] <= truth <= score["high"],
            change.low <= gap <= change.high,
            change.sign not in (0, np.sign(gap)),
        )
    return counts / trials


def main():
    """Every case is tried 100 times, and each world's worst 2,000 times more, on other data."""
    for images in (10, 20, 30, 100):
        tried = {}
        for seed, ((name, kinds), sizes) in enumerate(product(worlds(images), SIZES.values())):
            tried.setdefault(name, []).append(
                (kinds, sizes, rates(kinds, sizes, images, 100, seed))
            )
        for name, own in tried.items():
            misses = np.array([found for *_, found in own]) * (-1, -1, 1)
            worst = np.unique(misses.argsort(0, kind="stable")[-2:])
            found = [rates(*own[each][:2], images, 2000, 1000 + each) for each in worst]
            (score, change, _), false = np.min(found, 0), np.max(found, 0)[2]
            figures = f"{score:.1%} | {change:.1%} | {false:.1%}"
            print(f"| {images} | {name} | {len(own)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
