"""A board's answer in words: who leads, by how much, and whether that is real."""

from typing import TYPE_CHECKING

from ..reports.numbers import counted, number, p_value
from ..stats.paired import Difference
from .standings import Row

if TYPE_CHECKING:
    from .page import BoardPage

AMONG_MANY = "Alone it would look real, but among so many pairs of rows it may be chance."


def leader(page: "BoardPage") -> str:
    if not page.standings.ranked:
        return "There is no entry on the board's own terms yet."
    first = page.standings.ranked[0]
    control = ", a control," * first.entry.marked("control")
    level = sum(row.area == first.area for row in page.standings.ranked) - 1
    joint = f", level with {counted(level, 'other row')}" * bool(level)
    return f"{page.label(first)}{control} leads{joint}. Its {' is '.join(score_of(page, first))}."


def score_of(page: "BoardPage", row: Row) -> tuple[str, str]:
    """Its name and its value, with any percent sign after the value."""
    name = page.score_name.removesuffix(" (%)")
    return name, number(row.area, page.decimals) + "%" * (name != page.score_name)


def lead(page: "BoardPage") -> str:
    """Whether the first row really beats the second."""
    tests, best = page.standings.ranks, page.standings.ranked[:2]
    if len(best) < 2:
        return "It is the only ranked row." * len(best)
    if tests.no_verdict:
        return f"No verdict on any two rows: {tests.no_verdict}. The ranks are open, not tied."
    difference, second = tests.difference(*best), page.label(best[1])
    size = f"{number(difference.value, page.decimals)}{evidence(difference, page.decimals)}"
    if difference.sign:
        return f"Its lead is real: it beats the second, {second}, by {size}."
    rivals = [row for row in page.standings.ranked if page.ranks[row][0] == 1]
    controls = [row for row in rivals if row.entry.marked("control")]
    even = f", even the control {page.label(controls[-1])}" if controls else ""
    return (
        f"Its lead may be chance: it ties with the second, {second}, at a difference of {size}. "
        f"Any of {len(rivals)} rows could be the best{even}."
    )


def between(page: "BoardPage", first: Row, second: Row) -> str:
    difference = page.pairs.between(first, second)
    size = number(difference.value, page.decimals, True) + evidence(difference, page.decimals)
    verb = {1: "beats", 0: "ties with", -1: "loses to"}[difference.sign]
    if difference.no_verdict:
        verb, size = "against", f"{size}. No verdict: {difference.no_verdict}"
    said = f"{page.label(first)} {verb} {page.label(second)}: {size}."
    low, high = (round(each or 0, page.decimals) for each in (difference.low, difference.high))
    return said + f" {AMONG_MANY}" * (verb == "ties with" and low * high > 0)


def evidence(difference: Difference, decimals: int) -> str:
    if difference.no_verdict or difference.low is None or difference.high is None:
        return ""
    low, high = (number(each, decimals, True) for each in (difference.low, difference.high))
    return f" (95% interval {low} to {high}, corrected p {p_value(difference.p)})"
