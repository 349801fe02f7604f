"""The questions that a board answers by pairing rows: does feedback pay, and does a code hold?"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ..stats.paired import Difference, holm, paired
from .standings import PERCENT, Row, Standings


@dataclass(frozen=True)
class Contrast:
    """A row minus its baseline, in area and at each budget."""

    baseline: Row
    area: Difference
    at: dict[float, Difference]


def against_one_round(standings: Standings) -> dict[Row, Contrast]:
    return _contrasts(
        standings,
        (row for row in standings.rows if row.entry.rules.rounds > 1),
        lambda row, other: (
            _same(row, other, "sender", "receiver") and other.entry.rules.rounds == 1
        ),
    )


def against_chance(standings: Standings) -> dict[Row, Contrast]:
    chance = standings.folder.board.chance_feedback
    return _contrasts(
        standings,
        (row for row in standings.rows if row.entry.rules.rounds > 1),
        lambda row, other: (
            _same(row, other, "sender", "receiver")
            and other.names["feedback"] == chance
            and other.entry.rules.rounds > 1
        ),
    )


def against_plain(standings: Standings) -> dict[Row, Contrast]:
    """Each check against the same players on the board's own terms, with its usual receiver."""
    return _contrasts(
        standings,
        standings.checks,
        lambda row, other: (
            _same(row, other, "sender", "feedback")
            and (row.entry.marked("held-out") or _same(row, other, "receiver"))
            and (row.entry.rules.rounds == 1) == (other.entry.rules.rounds == 1)
        ),
    )


def _same(row: Row, other: Row, *roles: str) -> bool:
    return all(row.names[role] == other.names[role] for role in roles)


def _contrasts(
    standings: Standings, rows: Iterable[Row], is_baseline: Callable[[Row, Row], bool]
) -> dict[Row, Contrast]:
    """The areas are one family of tests, and the single budgets another.

    Two ranked rows keep the ranking's verdict on their areas, so that no pair has two.
    """
    baselines = {}
    for row in rows:
        fitting = (each for each in standings.ranked if each is not row and is_baseline(row, each))
        if row.complete and (baseline := next(fitting, None)):
            baselines[row] = baseline
    images, budgets = standings.images, standings.folder.budgets
    areas = holm(
        [paired(images, row.scores, other.scores, PERCENT) for row, other in baselines.items()]
    )
    areas = [
        standings.ranks.difference(row, other) if row.ranked else area
        for (row, other), area in zip(baselines.items(), areas, strict=True)
    ]
    singles = iter(
        holm(
            [
                paired(
                    images,
                    row.cells[budget].entry.accuracy,
                    other.cells[budget].entry.accuracy,
                    PERCENT,
                )
                for row, other in baselines.items()
                for budget in budgets
            ]
        )
    )
    return {
        row: Contrast(other, area, {budget: next(singles) for budget in budgets})
        for (row, other), area in zip(baselines.items(), areas, strict=True)
    }


def ink_to_match(row: Row, baseline: Row, budget: float) -> tuple[str, float] | None:
    """What the row spends to reach the baseline's accuracy at a budget, as a share of its spending.

    The row's accuracy is taken as linear in log pixels between its budgets. With the share comes
    "=", or "<" or ">" where the match lies off the grid. Without ink there is nothing to say.
    """
    aim = baseline.cells[budget].entry
    spent = np.array([cell.entry.pixels for cell in row.cells.values()])
    if not (aim.pixels and spent.all()):
        return None
    accuracy = np.array([fmean(cell.entry.accuracy) for cell in row.cells.values()])
    target, shares = fmean(aim.accuracy), spent / aim.pixels
    reached = np.flatnonzero(accuracy >= target)
    if not len(reached):
        return ">", float(shares[-1])
    if reached[0] == 0:
        return "<" if accuracy[0] > target else "=", float(shares[0])
    span = slice(reached[0] - 1, reached[0] + 1)
    return "=", float(np.exp(np.interp(target, accuracy[span], np.log(shares[span]))))
