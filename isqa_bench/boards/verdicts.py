"""Sentences that say who leads a ranking, and whether two rows differ significantly."""

from ..reports.numbers import counted, p_value
from ..results.comparison import VERDICTS
from ..stats.paired import Difference
from .ranking import RankingTable
from .standings import HELD_OUT, TRAINED_TOGETHER, Division, Row

# What stands between the names of two rows, for each `Difference.sign`.
VERDICT_PHRASES = {
    1: f"scores {VERDICTS[1]} than",
    0: f"is {VERDICTS[0]} from",
    -1: f"scores {VERDICTS[-1]} than",
}
AMONG_MANY = "Alone it would be significant, but among so many pairs of rows it may be chance."

HEADINGS = {
    "": "Ranking",
    HELD_OUT: "Senders read by a held-out partner",
    TRAINED_TOGETHER: "Pairs that trained together",
}
EXPLANATIONS = {
    HELD_OUT: "The sender and its partner never trained with each other.",
    TRAINED_TOGETHER: (
        "One of the two trained with the other, so they may use a code that no one else can read."
    ),
}
_OPENINGS = {
    "": "",
    HELD_OUT: "Among senders read by a partner that they never trained with, ",
    TRAINED_TOGETHER: "Among pairs that trained together, ",
}


def shown_divisions(table: RankingTable) -> list[Division]:
    """Return the main ranking, and any other that has rows."""
    main, *others = table.standings.divisions
    return [main, *(division for division in others if division.rows)]


def headline(table: RankingTable, division: Division) -> str:
    """Say in one sentence which row leads, with what score, and whether its lead is significant."""
    opening, rows = _OPENINGS[division.name], division.rows
    if not rows:
        return f"{opening}{'there' if opening else 'There'} is no entry to rank yet."
    first, score = rows[0], table.score_phrase(rows[0])
    leader = opening + table.badged_label(first) + (", a control," if first.is_control else "")
    if len(rows) == 1:
        return f"{leader} leads with {score}, as the only ranked row."
    if equals := sum(row.score == first.score for row in rows[1:]):
        return f"{leader} leads with {score}, level with {counted(equals, 'other row')}."
    second = f"{table.badged_label(rows[1])} ({table.score_with_unit(rows[1].score)})"
    if division.tests.no_verdict:
        return f"{leader} leads with {score}, but there are too few episodes to test its lead."
    if division.tests.difference(*rows[:2]).sign:
        return f"{leader} leads with {score}, significantly ahead of {second}."
    return f"{leader} leads with {score}, but is not significantly ahead of {second}."


def lead_details(table: RankingTable, division: Division) -> str:
    """Give the test behind the headline, and say how many rows could be the best."""
    tests, rows = division.tests, division.rows
    if len(rows) < 2:
        return ""
    if tests.no_verdict:
        return f"No verdict on any two rows: {tests.no_verdict}."
    difference = tests.difference(*rows[:2])
    text = f"The first two rows differ by {_size(table, difference, signed=False)}."
    if difference.sign:
        return text
    contenders = [row for row in rows if table.ranks[row][0] == 1]
    controls = [row for row in contenders if row.is_control]
    even = f", even the control {table.badged_label(controls[-1])}" if controls else ""
    which = "Either of 2" if len(contenders) == 2 else f"Any of {len(contenders)}"
    return f"{text} {which} rows could be the best{even}."


def pair_sentence(table: RankingTable, first: Row, second: Row) -> str:
    """Say whether any two complete rows differ significantly."""
    difference = table.standings.difference(first, second)
    size = _size(table, difference, signed=True)
    one, other = table.badged_label(first), table.badged_label(second)
    if difference.no_verdict:
        return f"{one} against {other}: {size}. No verdict: {difference.no_verdict}."
    sentence = f"{one} {VERDICT_PHRASES[difference.sign]} {other}: {size}."
    low, high = (float(table.shown(end or 0)) for end in (difference.low, difference.high))
    return f"{sentence} {AMONG_MANY}" if not difference.sign and low * high > 0 else sentence


def superseded_notice(successor: str) -> str:
    return f"This board is superseded by {successor}. Its results stay here for reference."


def _size(table: RankingTable, difference: Difference, signed: bool) -> str:
    size = table.shown(difference.value, signed) + (" points" if table.in_percent else "")
    if difference.no_verdict or difference.low is None or difference.high is None:
        return size
    ends = " to ".join(table.shown(end, signed=True) for end in (difference.low, difference.high))
    return f"{size} (95% interval {ends}, corrected p {p_value(difference.p)})"
