"""What any game's board says after its ranking: cross-play, baselines and other terms."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..interfaces.game import baseline_seat
from ..reports.document import Block, Heading, Table
from ..reports.numbers import change, number, p_value, verdict
from .contrasts import VERDICTS, Contrast, contrasts
from .standings import Row

if TYPE_CHECKING:
    from .page import BoardPage


def cross_play(page: "BoardPage") -> Iterator[Block]:
    """For a game of two seats, each of which has several players."""
    rows = [row for row in page.standings.ranked if len(row.names) == 2]
    if not rows or any(len({row.names[place] for row in rows}) < 2 for place in rows[0].names):
        return
    first, second = rows[0].names
    partners = sorted({row.names[second] for row in rows})
    lines: dict[str, dict[str, str]] = {}
    for row in rows:
        line = lines.setdefault(
            name := row.names[first], {first: name, **dict.fromkeys(partners, "-")}
        )
        line[row.names[second]] = number(row.area, page.decimals)
    yield Heading("Cross-play")
    yield (
        f"The {page.score} of each {first} with each {second}. A {first} that does well with only "
        "one has a private code."
    )
    yield Table(f"Each {first} with each {second}", [*lines.values()], [first])


def against_baseline(page: "BoardPage") -> Iterator[Block]:
    """For a game with a seat that a team can do without."""
    seat, rows = baseline_seat(page.folder.game), page.standings.rows
    if not (seat and seat.baseline):
        return
    absent, label = seat.baseline

    def is_baseline(row: Row, other: Row) -> bool:
        rest = {
            at: name for at, name in row.names.items() if at not in seat.places_among(row.names)
        }
        return other.names == {**rest, seat.kind: absent}

    if gains := contrasts(page.standings, rows, is_baseline, lambda row: {}):
        yield Heading(f"Does {seat.kind} pay?")
        yield f"Each row is paired with that of the same other players in {label}."
        lines = [
            {**page.players(row), "note": page.note(row)}
            | difference(f"{page.score} minus {label}'s", contrast, page.decimals)
            for row, contrast in gains.items()
        ]
        yield Table(f"Each {seat.kind} against {label}", lines, page.words)


def other_terms(page: "BoardPage") -> Iterator[Block]:
    if not (rows := sorted(page.standings.checks, key=lambda row: row.check)):
        return
    plain = contrasts(page.standings, rows, _same_players, lambda row: {})
    yield Heading("On other terms")
    yield (
        "These rows were played under other rules, and are unranked. Each is paired with the row "
        "of the same players in the ranking. A win or a loss has p below 0.05 after Holm's "
        "correction."
    )
    heading = f"{page.score} minus the plain row's"
    lines = [
        {
            "check": row.check,
            **page.players(row),
            "note": page.note(row),
            page.score: page.area(row),
        }
        | difference(heading, plain.get(row), page.decimals)
        | {**page.columns(row), "evidence": row.evidence}
        for row in rows
    ]
    yield Table("Rows under other rules", lines, page.words)


def difference(heading: str, contrast: Contrast | None, decimals: int = 1) -> dict[str, str]:
    """The cells for a row's difference from its baseline."""
    if contrast is None:
        return {heading: "-", "p": "", "verdict": ""}
    area = contrast.area
    p = "-" if area.no_verdict else p_value(area.p)
    return {heading: change(area, decimals), "p": p, "verdict": verdict(area, VERDICTS)}


def _same_players(row: Row, other: Row) -> bool:
    return row.names == other.names
