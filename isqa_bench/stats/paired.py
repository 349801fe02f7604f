"""Paired tests of scores on the same episodes, and Holm's correction for multiple tests."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from .clusters import (
    CONSTANT,
    FEWEST_WITHOUT_BOUNDS,
    Clusters,
    finite_bounds,
    symmetric_range,
    value_with,
)
from .spread import (
    LEVEL,
    Bounds,
    Floats,
    Spread,
    clip_interval,
    degrees_of_freedom,
    union,
    variance_and_slope,
)

FEWEST_FOR_A_VERDICT = 10
_DECIMALS = 9  # scores that agree this far are equal

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Difference:
    """A mean paired difference over `n` episodes.

    Attributes:
        low, high: The 95% interval, which is never corrected for multiple tests.
        p: The two-sided p-value. `holm` returns a copy in which it is corrected.
        no_interval: Why there is no interval.
        no_verdict: Why nothing was tested. `p` is then 1 and `sign` 0, which does not mean that
            the two scores are equal.
    """

    value: float
    low: float | None
    high: float | None
    p: float
    n: int
    no_interval: str | None = None
    no_verdict: str | None = None

    @property
    def sign(self) -> int:
        """The sign of a significant difference, or 0 if it is not significant."""
        return int(np.sign(self.value)) if self.p < LEVEL else 0


def paired(
    clusters: Clusters, scores: ArrayLike, baseline: ArrayLike, bounds: Bounds | None = None
) -> Difference:
    """Test the mean of `scores` minus `baseline`. `bounds` are those of one episode's score."""
    both, bounds = np.array([scores, baseline], float), finite_bounds(bounds)
    changes, possible = (both[0] - both[1]).round(_DECIMALS), _difference_range(both, bounds)
    value = round(float(changes.mean()), 12) + 0  # adding 0 turns -0.0 into 0.0
    no_verdict = clusters.too_few(FEWEST_FOR_A_VERDICT if bounds else FEWEST_WITHOUT_BOUNDS)
    if reason := clusters.too_few(2 if bounds else FEWEST_WITHOUT_BOUNDS):
        return Difference(**value_with(value, reason), p=1, n=clusters.size, no_verdict=no_verdict)
    extremes = possible if bounds or not np.ptp(changes) else symmetric_range(changes)
    spread = replace(clusters.spread(changes, extremes), value=value)
    first, second = clusters.sums(both).round(_DECIMALS)
    p = 1 if no_verdict else float(_p_value(spread, np.count_nonzero(first != second)))
    interval = clip_interval(spread.interval(), possible) if possible[1] else CONSTANT
    return Difference(**value_with(value, interval), p=p, n=clusters.size, no_verdict=no_verdict)


def paired_over_seeds(
    clusters: Clusters, scores: Floats, baseline: Floats, bounds: Bounds | None = None
) -> Difference:
    """Test two methods' scores, shaped [seeds, episodes], whose training seeds are independent.

    Each side's variance between seeds is added to the variance between clusters, with
    Satterthwaite's degrees of freedom. The interval errs on the wide side, since both variances
    include the interaction of seed and episode. With one seed a side, this equals `paired`.
    """
    plain = paired(clusters, scores.mean(0), baseline.mean(0), bounds)
    seed_means = (side.mean(1) for side in (scores, baseline) if len(side) > 1)
    parts = [(float(means.var(ddof=1)) / len(means), len(means) - 1.0) for means in seed_means]
    if plain.low is None or plain.high is None or not any(variance for variance, _ in parts):
        return plain
    moves = clusters.influences(scores.mean(0) - baseline.mean(0))
    parts.append((float((moves**2).sum()), degrees_of_freedom(clusters.effective_count)))
    total = sum(variance for variance, _ in parts)
    degrees = total**2 / sum(variance**2 / count for variance, count in parts)
    distribution = stats.t(degrees, plain.value, total**0.5)
    low, high = clip_interval(
        union(distribution.interval(1 - LEVEL), (plain.low, plain.high)),
        _difference_range(np.concatenate([scores, baseline]), finite_bounds(bounds)),
    )
    p = 2 * float(min(distribution.cdf(0), distribution.sf(0)))
    return replace(plain, low=low, high=high, p=max(plain.p, p))


def holm(family: Sequence[Difference]) -> list[Difference]:
    """Apply Holm's correction, so that the chance of any false sign is at most `LEVEL`."""
    corrected = iter(_holm(np.array([test.p for test in family if not test.no_verdict], float)))
    return [test if test.no_verdict else replace(test, p=float(next(corrected))) for test in family]


class Ranks(Generic[Key]):
    """The `paired` tests of all pairs of methods, with Holm's correction over all of them.

    Without `bounds`, the range of all the scores is used. If `no_verdict` is set, it says why
    nothing was tested, and every method could then hold every rank.
    """

    def __init__(
        self, clusters: Clusters, scores: Mapping[Key, ArrayLike], bounds: Bounds | None = None
    ) -> None:
        self._clusters, self._index = clusters, {key: index for index, key in enumerate(scores)}
        self._scores = np.array([*scores.values()], float).reshape(len(scores), clusters.size)
        self._bounds = bounds or (self._scores.min(initial=0), self._scores.max(initial=0))
        self.no_verdict = clusters.too_few(FEWEST_FOR_A_VERDICT)
        self._p = np.ones((len(scores), len(scores)))  # only the upper triangle is filled
        if len(scores) > 1 and not self.no_verdict:
            raw = [_p_value(spread, differing) for spread, differing in self._spreads()]
            self._p[~np.tri(len(scores), dtype=bool)] = _holm(np.concatenate(raw))
        means, significant = self._scores.mean(1), self._p < LEVEL
        self._beats = (significant | significant.T) & (means[:, None] > means)

    def _spreads(self) -> Iterator[tuple[Spread, NDArray[np.int32]]]:
        """Yield each method's differences from all later ones, and how many clusters differ.

        A cluster's influence on a - b is its influence on a minus its influence on b, so the sums
        of squared and cubed influences expand into matrix products.
        """
        means, moves = self._scores.mean(1), self._clusters.influences(self._scores)
        moves -= moves.mean(0)  # this changes no difference, and reduces cancellation below
        ab, aab = moves @ moves.T, moves**2 @ moves.T
        aa, aaa = ab.diagonal().copy(), aab.diagonal().copy()
        codes = _integer_codes(self._clusters.sums(self._scores).round(_DECIMALS))
        possible = _difference_range(means, self._bounds)
        for a in range(len(means) - 1):
            b = slice(a + 1, None)
            differing = (codes[a] != codes[b]).sum(1, np.int32)
            squares = aa[a] - 2 * ab[a, b] + aa[b]
            cubes = aaa[a] - 3 * aab[a, b] + 3 * aab[b, a] - aaa[b]
            # For two equal methods only rounding error is left, which depends on the machine.
            moments = variance_and_slope(np.where(differing > 0, squares, 0), cubes)
            values = (means[a] - means[b]).round(12)
            yield Spread(values, *moments, self._clusters.effective_count, possible), differing

    def __call__(self, keys: Sequence[Key]) -> dict[Key, tuple[int, int]]:
        """Return the best and the worst rank that each of these methods could hold among them."""
        indices = np.array([self._index[key] for key in keys], int)
        beats = self._beats[np.ix_(indices, indices)]
        best, worst = (1 + beats.sum(0)).tolist(), (len(keys) - beats.sum(1)).tolist()
        return dict(zip(keys, zip(best, worst, strict=True), strict=True))

    def difference(self, first: Key, second: Key) -> Difference:
        """Return `first` minus `second`, with the corrected p-value that the ranks use."""
        scores, baseline = self._scores[self._index[first]], self._scores[self._index[second]]
        uncorrected = paired(self._clusters, scores, baseline, self._bounds)
        return replace(uncorrected, p=self.p(first, second))

    def p(self, first: Key, second: Key) -> float:
        """Return the p-value of one pair, corrected over all pairs."""
        earlier, later = sorted((self._index[first], self._index[second]))
        return float(self._p[earlier, later])

    def differences(self, count: int) -> Iterator[list[Difference]]:
        """Yield, for each of the first `count` methods, its `difference` from the later ones."""
        keys, size = [*self._index][:count], self._clusters.size
        spreads = self._spreads()
        for a, key in enumerate(keys[:-1]):
            if self.no_verdict:
                yield [self.difference(key, other) for other in keys[a + 1 :]]
                continue
            spread, _ = next(spreads)
            ends = np.clip(spread.ends(), *spread.extremes)
            rows = np.column_stack([spread.value, *ends, self._p[a, a + 1 :]])[: len(keys) - a - 1]
            yield [Difference(value, low, high, p, size) for value, low, high, p in rows.tolist()]


def _difference_range(scores: Floats, bounds: Bounds | None) -> Bounds:
    """Return the range of a difference. Without bounds, the observed range is used."""
    span = float(np.ptp(bounds or scores))
    return -span, span


def _p_value(spread: Spread, differing: ArrayLike) -> Floats:
    """Return p, which is at least the chance that all `differing` clusters have the same sign."""
    return np.clip(np.maximum(spread.p(), np.exp2(1.0 - np.asarray(differing))), 0, 1)


def _integer_codes(values: Floats) -> NDArray[np.unsignedinteger]:
    """Return small integers that are equal where the values are, and compare much faster."""
    distinct, codes = np.unique(values, return_inverse=True)
    return codes.reshape(values.shape).astype(np.min_scalar_type(len(distinct)))


def _holm(raw: Floats) -> Floats:
    order, corrected = raw.argsort(), np.empty_like(raw)
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    return corrected
