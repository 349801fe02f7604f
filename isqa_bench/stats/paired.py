"""Differences between scores on the same questions, corrected for how many are tested."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from .clusters import CONSTANT, FEWEST_WITHOUT_BOUNDS, Clusters, closed, either_way, score
from .spread import LEVEL, Bounds, Floats, Spread, freedom, spanning, variance_and_slope, within

FEWEST_FOR_A_VERDICT = 10
_DECIMALS = 9  # scores that agree this far are equal

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Difference:
    """`low` and `high` bound this difference alone. `p` is corrected once `holm` has seen it.

    `no_interval` says why there is no interval. `no_verdict` says why nothing was tested: `p` is
    then 1 and `sign` 0, which does not mean that the two are equal.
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
        """1 or -1 where the difference is real, and 0 where that is not shown."""
        return int(np.sign(self.value)) if self.p < LEVEL else 0


def paired(
    clusters: Clusters, scores: ArrayLike, baseline: ArrayLike, bounds: Bounds | None = None
) -> Difference:
    """The questions' mean difference, with the image as the unit. `bounds` are a score's."""
    both, bounds = np.array([scores, baseline], float), closed(bounds)
    changes, possible = (both[0] - both[1]).round(_DECIMALS), _possible(both, bounds)
    value = round(float(changes.mean()), 12) + 0
    no_verdict = clusters.too_few(FEWEST_FOR_A_VERDICT if bounds else FEWEST_WITHOUT_BOUNDS)
    if reason := clusters.too_few(2 if bounds else FEWEST_WITHOUT_BOUNDS):
        return Difference(**score(value, reason), p=1, n=clusters.size, no_verdict=no_verdict)
    extremes = possible if bounds or not np.ptp(changes) else either_way(changes)
    spread = replace(clusters.spread(changes, extremes), value=value)
    first, second = clusters.sums(both).round(_DECIMALS)
    p = 1 if no_verdict else float(_p(spread, np.count_nonzero(first != second)))
    interval = within(spread.interval(), possible) if possible[1] else CONSTANT
    return Difference(**score(value, interval), p=p, n=clusters.size, no_verdict=no_verdict)


def _possible(scores: Floats, bounds: Bounds | None) -> Bounds:
    """The range of a difference. Without bounds, the scores' own range stands in for them."""
    span = float(np.ptp(bounds or scores))
    return -span, span


def _p(spread: Spread, differing: ArrayLike) -> Floats:
    """No p is below the chance that the images which differ at all agree in their sign."""
    return np.clip(np.maximum(spread.p(), np.exp2(1.0 - np.asarray(differing))), 0, 1)


class Ranks(Generic[Key]):
    """`paired` for every two of some scores, with Holm's correction over them all.

    Without `bounds`, the range of all the scores stands in for them. `no_verdict` says why nothing
    was tested, so that every place is open to every row.
    """

    def __init__(
        self, clusters: Clusters, scores: Mapping[Key, ArrayLike], bounds: Bounds | None = None
    ) -> None:
        self._clusters, self._places = clusters, {key: place for place, key in enumerate(scores)}
        self._scores = np.array([*scores.values()], float).reshape(len(scores), clusters.size)
        self._bounds = bounds or (self._scores.min(initial=0), self._scores.max(initial=0))
        self.no_verdict = clusters.too_few(FEWEST_FOR_A_VERDICT)
        self._p = np.ones((len(scores), len(scores)))  # of a row against each later one
        if len(scores) > 1 and not self.no_verdict:
            raw = np.concatenate([_p(*each) for each in self._spreads()])
            self._p[~np.tri(len(scores), dtype=bool)] = _holm(raw)
        means, real = self._scores.mean(1), self._p < LEVEL
        self._beats = (real | real.T) & (means[:, None] > means)

    def _spreads(self) -> Iterator[tuple[Spread, NDArray[np.int32]]]:
        """Each row less all later ones, and on how many images they differ.

        An image's influence on a - b is its influence on a less that on b. So the sums of its
        squares and of its cubes expand into matrix products.
        """
        means, moves = self._scores.mean(1), self._clusters.influences(self._scores)
        moves -= moves.mean(0)  # which no difference sees, so that less cancels below
        ab, aab = moves @ moves.T, moves**2 @ moves.T
        aa, aaa = ab.diagonal().copy(), aab.diagonal().copy()
        codes = _codes(self._clusters.sums(self._scores).round(_DECIMALS))
        possible = _possible(means, self._bounds)
        for a in range(len(means) - 1):
            b = slice(a + 1, None)
            differing = (codes[a] != codes[b]).sum(1, np.int32)
            squares = aa[a] - 2 * ab[a, b] + aa[b]
            cubes = aaa[a] - 3 * aab[a, b] + 3 * aab[b, a] - aaa[b]
            # Of two equal rows there is left only rounding, which depends on the machine.
            moments = variance_and_slope(squares * (differing > 0), cubes)
            values = (means[a] - means[b]).round(12)
            yield Spread(values, *moments, self._clusters.weight, possible), differing

    def __call__(self, rows: Sequence[Key]) -> dict[Key, tuple[int, int]]:
        """The best and the worst place among these that the tests leave open to each."""
        places = np.array([self._places[row] for row in rows], int)
        beats = self._beats[np.ix_(places, places)]
        best, worst = (1 + beats.sum(0)).tolist(), (len(rows) - beats.sum(1)).tolist()
        return dict(zip(rows, zip(best, worst, strict=True), strict=True))

    def difference(self, first: Key, second: Key) -> Difference:
        """`first` minus `second`, with the p that the ranks rest on: corrected over all pairs."""
        one, other = self._places[first], self._places[second]
        alone = paired(self._clusters, self._scores[one], self._scores[other], self._bounds)
        return replace(alone, p=self.p(first, second))

    def p(self, first: Key, second: Key) -> float:
        one, other = sorted((self._places[first], self._places[second]))
        return float(self._p[one, other])

    def differences(self, count: int) -> Iterator[list[Difference]]:
        """`difference` for each of the first rows and each later one among them, all at once."""
        keys, size = [*self._places][:count], self._clusters.size
        spreads = self._spreads()
        for a, key in enumerate(keys[:-1]):
            if self.no_verdict:
                yield [self.difference(key, other) for other in keys[a + 1 :]]
                continue
            spread, _ = next(spreads)
            ends = np.clip(spread.ends(), *spread.extremes)
            rows = np.column_stack([spread.value, *ends, self._p[a, a + 1 :]])[: len(keys) - a - 1]
            yield [Difference(value, low, high, p, size) for value, low, high, p in rows.tolist()]


def _codes(values: Floats) -> NDArray[np.unsignedinteger]:
    """Narrow whole numbers, equal where the values are, which compare several times faster."""
    distinct, codes = np.unique(values, return_inverse=True)
    return codes.reshape(values.shape).astype(np.min_scalar_type(len(distinct)))


def paired_over_seeds(
    clusters: Clusters, scores: Floats, baseline: Floats, bounds: Bounds | None = None
) -> Difference:
    """For scores [seeds, questions] of two methods, whose seeds are independent.

    Each side's variance between seeds is added to that between images, with Satterthwaite's
    degrees of freedom. It errs on the wide side: both count how a seed fares on a question.
    """
    plain = paired(clusters, scores.mean(0), baseline.mean(0), bounds)
    sides = (each.mean(1) for each in (scores, baseline) if len(each) > 1)
    parts = [(float(means.var(ddof=1)) / len(means), len(means) - 1.0) for means in sides]
    if plain.low is None or plain.high is None or not any(variance for variance, _ in parts):
        return plain
    moves = clusters.influences(scores.mean(0) - baseline.mean(0))
    parts.append((float((moves**2).sum()), freedom(clusters.weight)))
    total = sum(variance for variance, _ in parts)
    degrees = total**2 / sum(variance**2 / count for variance, count in parts)
    law = stats.t(degrees, plain.value, total**0.5)
    low, high = within(
        spanning(law.interval(1 - LEVEL), (plain.low, plain.high)),
        _possible(np.concatenate([scores, baseline]), closed(bounds)),
    )
    return replace(plain, low=low, high=high, p=max(plain.p, 2 * float(min(law.cdf(0), law.sf(0)))))


def holm(family: Sequence[Difference]) -> list[Difference]:
    """Holm's correction: the chance that any sign in the family is false is at most `LEVEL`."""
    tested = iter(_holm(np.array([each.p for each in family if not each.no_verdict], float)))
    return [each if each.no_verdict else replace(each, p=float(next(tested))) for each in family]


def _holm(raw: Floats) -> Floats:
    order, corrected = raw.argsort(), np.empty_like(raw)
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    return corrected
