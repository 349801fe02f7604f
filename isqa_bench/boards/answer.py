"""A board's answer in words: who leads, by how much, and whether that is significant."""

from typing import TYPE_CHECKING

from ..reports.numbers import counted, number, p_value
from ..stats.paired import Difference
from .standings import Row

if TYPE_CHECKING:
    from .page import BoardPage

AMONG_MANY = "Alone it would be significant, but among so many pairs of rows it may be chance."
_VERBS = {1: "beats", 0: "is not significantly different from", -1: "loses to"}


def leader(page: "BoardPage") -> str:
    if not page.standings.ranked:
        return "There is no entry on the board's own terms yet."
    first = page.standings.ranked[0]
    control = ", a control," * first.entry.marked("control")
    level = sum(row.area == first.area for row in page.standings.ranked) - 1
    joint = f", level with {counted(level, 'other row')}" * bool(level)
    return f"{page.badged(first)}{control} leads{joint}. Its {' is '.join(score_of(page, first))}."


def score_of(page: "BoardPage", row: Row) -> tuple[str, str]:
    """Its name and its value, with any percent sign after the value."""
    name = page.score_name.removesuffix(" (%)")
    return name, number(row.area, page.decimals) + "%" * (name != page.score_name)


def lead(page: "BoardPage") -> str:
    """Say whether the first row is significantly better than the second."""
    tests, best = page.standings.ranks, page.standings.ranked[:2]
    if len(best) < 2:
        return "It is the only ranked row." * len(best)
    if tests.no_verdict:
        return f"No verdict on any two rows: {tests.no_verdict}. The ranks are open."
    difference, second = tests.difference(*best), page.badged(best[1])
    size = f"{number(difference.value, page.decimals)}{evidence(difference, page.decimals)}"
    if difference.sign:
        return f"Its lead is significant: it beats the second, {second}, by {size}."
    rivals = [row for row in page.standings.ranked if page.ranks[row][0] == 1]
    controls = [row for row in rivals if row.entry.marked("control")]
    even = f", even the control {page.badged(controls[-1])}" if controls else ""
    return (
        f"It is not significantly different from the second, {second}: the difference is {size}. "
        f"Any of {len(rivals)} rows could be the best{even}."
    )


def between(page: "BoardPage", first: Row, second: Row) -> str:
    difference = page.pairs.between(first, second)
    size = number(difference.value, page.decimals, True) + evidence(difference, page.decimals)
    verb = _VERBS[difference.sign]
    if difference.no_verdict:
        verb, size = "against", f"{size}. No verdict: {difference.no_verdict}"
    said = f"{page.badged(first)} {verb} {page.badged(second)}: {size}."
    low, high = (round(each or 0, page.decimals) for each in (difference.low, difference.high))
    return said + f" {AMONG_MANY}" * (verb == _VERBS[0] and low * high > 0)


def evidence(difference: Difference, decimals: int) -> str:
    if difference.no_verdict or difference.low is None or difference.high is None:
        return ""
    low, high = (number(each, decimals, True) for each in (difference.low, difference.high))
    return f" (95% interval {low} to {high}, corrected p {p_value(difference.p)})"
