"""The questions that a board answers by pairing rows: does feedback pay, and does a code hold?"""

from collections.abc import Callable, Iterable
from statistics import fmean

import numpy as np

from isqa_bench.boards.contrasts import Contrast, contrasts
from isqa_bench.boards.standings import Row, Standings


def against_one_round(standings: Standings) -> dict[Row, Contrast]:
    return _by_budget(
        standings,
        filter(_has_feedback, standings.rows),
        lambda row, other: _same(row, other, "sender", "receiver") and not _has_feedback(other),
    )


def against_chance(standings: Standings) -> dict[Row, Contrast]:
    chance = standings.folder.board.chance_feedback
    return _by_budget(
        standings,
        filter(_has_feedback, standings.rows),
        lambda row, other: (
            _same(row, other, "sender", "receiver")
            and other.names["feedback"] == chance
            and _has_feedback(other)
        ),
    )


def against_plain(standings: Standings) -> dict[Row, Contrast]:
    """Each check against the same players on the board's own terms, with its usual receiver."""
    return _by_budget(
        standings,
        standings.checks,
        lambda row, other: (
            _same(row, other, "sender", "feedback")
            and (row.entry.marked("held-out") or _same(row, other, "receiver"))
            and _has_feedback(row) == _has_feedback(other)
        ),
    )


def _has_feedback(row: Row) -> bool:
    return bool(row.entry.rules.rounds > 1)


def _same(row: Row, other: Row, *roles: str) -> bool:
    return all(row.names[role] == other.names[role] for role in roles)


def _by_budget(
    standings: Standings, rows: Iterable[Row], is_baseline: Callable[[Row, Row], bool]
) -> dict[Row, Contrast]:
    return contrasts(
        standings,
        (row for row in rows if list(row.cells) == standings.folder.grid),
        is_baseline,
        lambda row: {budget: (e.values, standings.bounds) for budget, e in row.cells.items()},
    )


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
