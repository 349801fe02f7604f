"""The HTML of one board and of its methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from isqa_bench.reports.document import Block, Figure, Heading
from isqa_bench.reports.numbers import number, p_value
from isqa_bench.reports.pages import page as render
from isqa_bench.stats.paired import Difference
from isqa_bench_registry.seats import kind_at

from .. import answer
from ..files import model_text
from ..schema import Picture
from ..standings import Row
from ..submission import row_command
from . import cover
from .methods import FOLDER, Method, is_link, methods_of

if TYPE_CHECKING:
    from ..page import BoardPage

_COMPARED = 150  # rows, whose pairs take about 200 kB


@dataclass(frozen=True)
class Part:
    """One name in a row's label."""

    place: str
    text: str
    method: Method | None


@dataclass(frozen=True)
class Line:
    """A row as the pages show it. `bar` is its score's share of the range, in percent."""

    row: Row
    rank: str
    label: str
    parts: list[Part]
    note: str
    score: str
    interval: str
    bar: str
    cells: dict[str, str]


class Site:
    def __init__(self, page: "BoardPage") -> None:
        self.page, self.methods = page, methods_of(page)
        self.lines = {row: self._line(row) for row in page.standings.everyone}

    def files(self, sections: Sequence[Block], closing: Sequence[Block]) -> dict[str, str | None]:
        """A generated page of a method that has gone should not be there."""
        page, folder = self.page, self.page.folder.path
        old = (each for each in folder.glob(f"{FOLDER}/*.html") if cover.is_generated(each))
        shared = {"page": page, "board": page.folder.board, "lines": self.lines}
        return {
            **{f"{FOLDER}/{each.name}": None for each in old},
            "index.html": self._board(shared, sections, closing),
            cover.FILE: model_text(self._cover()).decode(),
            **{each.file: self._method(shared, each) for each in self.methods.values()},
        }

    def _board(
        self, shared: dict[str, object], sections: Sequence[Block], closing: Sequence[Block]
    ) -> str:
        page, rows = self.page, self.page.standings.rows
        groups = {
            "": [e for e in rows if e.ranked and not e.entry.marked("control")],
            "Controls: baselines, and teams with an ability taken away": [
                each for each in rows if each.ranked and each.entry.marked("control")
            ],
            "Unranked": [each for each in rows if not each.ranked],
        }
        cells = [self.lines[each].cells for each in rows]
        named = sorted({e: e for own in cells for e in own}, key=lambda name: name == "evidence")
        columns = [e for e in named if any(own.get(e, "") not in ("", "-") for own in cells)]
        choices: dict[str, set[str]] = {}
        for part in (each for row in rows for each in self.lines[row].parts):
            choices.setdefault(part.place, set()).add(part.text)
        return render(
            "board.html",
            __package__,
            **shared,
            listed=page.folder.is_at_home,
            leader=answer.leader(page),
            lead=answer.lead(page),
            groups={heading: own for heading, own in groups.items() if own},
            columns=columns,
            meanings={name: each for name in columns if (each := page.meaning(name))},
            among_many=answer.AMONG_MANY,
            choices={place: sorted(own) for place, own in choices.items() if len(own) > 1},
            compared=page.pairs.rows[:_COMPARED],
            pairs=[[*map(self._pair, each)] for each in page.pairs.among_first(_COMPARED)],
            methods=self.methods.values(),
            sections=[*_chapters(sections)],
            closing=[*_chapters(closing)],
        )

    def _pair(self, difference: Difference) -> str:
        """The difference, its interval's ends, its p, and 1 if it is real."""
        values = difference.value, difference.low, difference.high
        numbers = [number(each, self.page.decimals) for each in values if each is not None]
        tested = [p_value(difference.p), str(abs(difference.sign))]
        return " ".join(numbers[:1] if difference.no_verdict else numbers + tested)

    def _method(self, shared: dict[str, object], method: Method) -> str:
        return render(
            "method.html",
            __package__,
            **shared,
            method=method,
            is_link=is_link,
            examples=self.page.folder.methods.examples,
            commands={row: row_command(self.page.folder, row) for row in method.rows},
        )

    def _line(self, row: Row) -> Line:
        page, players, parts = self.page, row.entry.players, []
        for place, text in page.parts(row).items():
            key = (kind_at(place), players[place].name) if place in players else None
            parts.append(Part(place, text, self.methods[key] if key else None))
        score, _, interval = page.area(row).partition(" ")
        least, most = page.ranking.bounds
        bar = number(100 * (row.area - least) / (most - least), 0) if row.complete else "0"
        about = page.rank(row), page.label(row), parts, page.note(row)
        return Line(row, *about, score, interval, bar, page.details(row))

    def _cover(self) -> cover.Cover:
        page, best = self.page, self.page.standings.ranked[:2]
        tested = len(best) == 2 and not page.standings.ranks.no_verdict
        shown = next((each for each in self.methods.values() if each.strips), None)
        pictures = []
        if shown:
            given = page.folder.methods.examples[:1]
            pictures = [Picture(png=each.png, caption=each.title) for each in given if each.png]
            pictures += shown.strips[-1].pictures[: 2 - len(pictures)]
        return cover.Cover(
            game=page.folder.game.declaration.name,
            game_summary=page.folder.game.declaration.summary,
            leader=page.badged(best[0]) if best else "",
            score=" ".join(answer.score_of(page, best[0])) if best else "",
            is_real=bool(page.standings.ranks.difference(*best).sign) if tested else None,
            is_level=len(best) == 2 and best[0].area == best[1].area,
            pictures=pictures,
            legend=page.picture_legend,
        )


def _chapters(blocks: Sequence[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Each heading with what follows it. A figure before any heading has its own."""
    heading, own = "", list[Block]()
    for block in blocks:
        if isinstance(block, Heading):
            yield from [(heading, own)] * bool(own)
            heading, own = block.text, []
        else:
            heading = heading or (block.caption if isinstance(block, Figure) else "More")
            own.append(block)
    yield from [(heading, own)] * bool(own)
