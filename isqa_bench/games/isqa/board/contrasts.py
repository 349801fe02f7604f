"""The paired comparisons on an ISQA board: does feedback help, and does a code survive ablation?"""

from collections.abc import Callable, Iterable

import numpy as np

from isqa_bench.boards.standings import Contrast, Row, Standings


def against_one_round(standings: Standings) -> dict[Row, Contrast]:
    """Compare each row that has feedback with the same sender and receiver in one round."""

    def baselines(row: Row) -> Iterable[Row]:
        others = standings.ranked_with(_names(row, "sender", "receiver"))
        return (other for other in others if not _has_feedback(other))

    return _by_budget(standings, filter(_has_feedback, standings.rows), baselines)


def against_chance(standings: Standings, chance_feedback: str) -> dict[Row, Contrast]:
    """Compare each row that has feedback with the same team under the chance feedback."""

    def baselines(row: Row) -> Iterable[Row]:
        names = _names(row, "sender", "receiver") | {"feedback": chance_feedback}
        return filter(_has_feedback, standings.ranked_with(names))

    return _by_budget(standings, filter(_has_feedback, standings.rows), baselines)


def ablations_against_ranked(standings: Standings) -> dict[Row, Contrast]:
    """Compare each ablation with its ranked row. For cross-play, that has the usual receiver."""

    def baselines(row: Row) -> Iterable[Row]:
        is_cross_play = row.entry.marked("held-out") and not standings.folder.board.rank_pairs_apart
        names = _names(row, "sender", "feedback") if is_cross_play else row.names
        others = standings.ranked_with(names)
        return (other for other in others if _has_feedback(other) == _has_feedback(row))

    return _by_budget(standings, standings.ablations, baselines)


def ink_to_match(row: Row, baseline: Row, budget: float) -> tuple[str, float] | None:
    """Return what a row spends to reach its baseline's accuracy, as a share of the baseline's ink.

    Accuracy is interpolated linearly in log pixels between budgets. The share comes with "=", or
    with "<" or ">" if the match lies outside the grid. The result is None if there is no ink.
    """
    target = baseline.cells[budget]
    target_pixels, target_accuracy = target.entry.summaries["pixels"].value, target.mean
    pixels = np.array([cell.entry.summaries["pixels"].value for cell in row.cells.values()])
    if not (target_pixels and pixels.all()):
        return None
    accuracy, shares = np.array([cell.mean for cell in row.cells.values()]), pixels / target_pixels
    reached = np.flatnonzero(accuracy >= target_accuracy)
    if not len(reached):
        return ">", float(shares[-1])
    if reached[0] == 0:
        return "<" if accuracy[0] > target_accuracy else "=", float(shares[0])
    span = slice(reached[0] - 1, reached[0] + 1)
    return "=", float(np.exp(np.interp(target_accuracy, accuracy[span], np.log(shares[span]))))


def _has_feedback(row: Row) -> bool:
    return row.entry.rules["rounds"] != 1


def _names(row: Row, *roles: str) -> dict[str, str]:
    return {role: row.names[role] for role in roles}


def _by_budget(
    standings: Standings, rows: Iterable[Row], baselines: Callable[[Row], Iterable[Row]]
) -> dict[Row, Contrast]:
    """Compare the rows that have every budget, overall and at each budget."""
    return standings.contrasts(
        (row for row in rows if list(row.cells) == standings.folder.adapter.grid),
        baselines,
        lambda row: {budget: (cell.values, standings.bounds) for budget, cell in row.cells.items()},
    )
