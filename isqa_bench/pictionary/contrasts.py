"""What feedback, asynchrony and deciding are each worth, by pairing a board's rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..boards.tables import VERDICTS
from ..reports.document import Block, Heading, Table
from ..reports.figures import change, gaps, verdict
from ..stats.intervals import Clusters
from ..stats.paired import Difference, Ranks, holm, paired
from .rows import WINS, WORDS, Row

_COMPARED = {"wr@5": 3, "wr": 3, "seconds": 1}  # with their decimals


@dataclass(frozen=True)
class _Question:
    """What one part is worth: each row against that which has its `control` in this `column`."""

    heading: str
    about: str
    column: str
    control: Callable[[str], str]


QUESTIONS = (
    _Question(
        "What feedback is worth",
        "A guesser against its twin NAME-deaf, which ignores the thumbs and highlights.",
        "guesser",
        lambda name: f"{name}-deaf",
    ),
    _Question(
        "What asynchrony is worth",
        "The same players against themselves, taking turns.",
        "clock",
        lambda name: "turns",
    ),
    _Question(
        "What deciding is worth", "A decider against a fixed pace.", "decider", lambda name: "fixed"
    ),
)


def contrasts_of(
    rows: list[Row], words: Clusters, question: _Question, ranks: Ranks[Row]
) -> dict[tuple[Row, str], dict[str, Difference]]:
    """One question's tests are one family, but wr@5 keeps the ranking's verdict."""
    pairs = [
        (row, other)
        for row in rows
        for other in rows
        if other is not row
        and other.names
        == {**row.names, question.column: question.control(row.names[question.column])}
    ]
    tests = [
        paired(words, row.scores(m), other.scores(m), (0, 1) if m in WINS else None)
        for row, other in pairs
        for m in _COMPARED
    ]
    corrected = iter(holm(tests))
    return {
        (row, other.names[question.column]): {m: next(corrected) for m in _COMPARED}
        | {"wr@5": ranks.difference(row, other)}
        for row, other in pairs
    }


def worth(
    question: _Question, contrasts: dict[tuple[Row, str], dict[str, Difference]]
) -> Iterator[Block]:
    if contrasts:
        yield Heading(question.heading)
        yield (
            f"{question.about} Differences are paired by word. A star is one with p below 0.05 "
            "after Holm's correction over the table. The verdict is the ranking's, on wr@5."
        )
        lines = [
            {
                **row.names,
                "against": against,
                **{m: change(each, _COMPARED[m]) + "*" * abs(each.sign) for m, each in own.items()},
                "verdict": verdict(own["wr@5"], VERDICTS),
            }
            for (row, against), own in contrasts.items()
        ]
        yield Table(question.heading, lines, WORDS)
        yield from gaps(each for own in contrasts.values() for each in own.items())
