"""Rows paired with their baselines, to tell what one part of a method is worth."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..stats.paired import Difference, holm, paired
from ..stats.spread import Bounds
from .standings import Floats, Row, Standings

VERDICTS = {1: "wins", -1: "loses", 0: "not significantly different"}

# A row's further scores by their keys, each with its bounds.
Details = Callable[[Row], Mapping[Any, tuple[Sequence[float] | Floats, Bounds | None]]]


@dataclass(frozen=True)
class Contrast:
    """A row minus its baseline, in area and in each detail."""

    baseline: Row
    area: Difference
    details: dict[Any, Difference]


def contrasts(
    standings: Standings,
    rows: Iterable[Row],
    is_baseline: Callable[[Row, Row], bool],
    details: Details,
) -> dict[Row, Contrast]:
    """The areas are one family of tests, and the details another.

    Two ranked rows keep the ranking's verdict on their areas, so that no pair has two.
    """
    pairs, units = {}, standings.units
    for row in rows:
        fitting = (each for each in standings.ranked if each is not row and is_baseline(row, each))
        if row.complete and (baseline := next(fitting, None)):
            pairs[row] = baseline
    areas = holm([paired(units, a.scores, b.scores, standings.bounds) for a, b in pairs.items()])
    tests = {
        (row, key): paired(units, scores, details(other)[key][0], bounds)
        for row, other in pairs.items()
        for key, (scores, bounds) in details(row).items()
    }
    tested = dict(zip(tests, holm([*tests.values()]), strict=True))
    return {
        row: Contrast(
            other,
            standings.ranks.difference(row, other) if row.ranked else area,
            {key: tested[row, key] for key in details(row)},
        )
        for (row, other), area in zip(pairs.items(), areas, strict=True)
    }
