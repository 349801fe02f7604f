"""Differences between scores on the same questions, corrected for how many are tested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from .intervals import CONFIDENCE, Clusters

LEVEL = 1 - CONFIDENCE


@dataclass(frozen=True)
class Difference:
    """`low` and `high` bound this difference alone. `p` is corrected once `holm` has seen it."""

    value: float
    low: float | None
    high: float | None
    p: float
    n: int

    @property
    def sign(self) -> int:
        """1 or -1 where the difference is real, and 0 where chance could explain it."""
        return int(np.sign(self.value)) if self.p < LEVEL else 0


def paired(clusters: Clusters, scores: ArrayLike, baseline: ArrayLike) -> Difference:
    """A t-test on the questions' differences, with the image as the unit."""
    changes = (np.asarray(scores, float) - np.asarray(baseline, float)).round(9)
    mean, error = clusters.mean_and_error(changes)
    p = 2 * stats.t.sf(abs(mean) / error, clusters.count - 1) if error > 0 else float(mean == 0)
    # When few images differ the t-test overstates. No p is below that of their all agreeing.
    floor = 2.0 ** (1 - np.count_nonzero(clusters.sums(changes)))
    return Difference(p=float(min(1, max(p, floor))), **clusters.estimate(changes))


class Ranks:
    """From paired tests of every two of some scores, with Holm's correction over them all."""

    def __init__(self, clusters: Clusters, scores: Mapping[Any, ArrayLike]) -> None:
        """The best come first."""
        pairs = list(combinations(scores, 2))
        tests = holm([paired(clusters, scores[first], scores[second]) for first, second in pairs])
        self._beats = {pair for pair, test in zip(pairs, tests, strict=True) if test.sign}

    def __call__(self, rows: Sequence[Any]) -> dict[Any, tuple[int, int]]:
        """The best and the worst place among these that the tests leave open to each."""
        return {
            row: (
                1 + sum((other, row) in self._beats for other in rows),
                len(rows) - sum((row, other) in self._beats for other in rows),
            )
            for row in rows
        }


def paired_over_seeds(
    clusters: Clusters, scores: NDArray[np.float64], baseline: NDArray[np.float64]
) -> Difference:
    """For scores [seeds, questions] of two methods, whose seeds are independent.

    Each side's variance between seeds is added to that between images, with Satterthwaite's
    degrees of freedom. It errs on the wide side: both count how a seed fares on a question.
    """
    plain = paired(clusters, scores.mean(0), baseline.mean(0))
    sides = (each.mean(1) for each in (scores, baseline) if len(each) > 1)
    parts = [(float(means.var(ddof=1)) / len(means), len(means) - 1) for means in sides]
    if plain.low is None or not any(variance for variance, _ in parts):
        return plain
    _, error = clusters.mean_and_error(scores.mean(0) - baseline.mean(0))
    parts.append((error**2, clusters.count - 1))
    total = sum(variance for variance, _ in parts)
    freedom = total**2 / sum(variance**2 / count for variance, count in parts)
    law = stats.t(freedom, scale=total**0.5)
    low, high = (plain.value + float(end) for end in law.interval(CONFIDENCE))
    return replace(plain, low=low, high=high, p=max(plain.p, float(2 * law.sf(abs(plain.value)))))


def holm(family: Sequence[Difference]) -> list[Difference]:
    """Holm's correction: the chance that any sign in the family is false is at most `LEVEL`."""
    raw = np.array([each.p for each in family])
    order = raw.argsort(kind="stable")
    corrected = np.empty_like(raw)
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    return [replace(each, p=float(p)) for each, p in zip(family, corrected, strict=True)]
