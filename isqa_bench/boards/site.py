"""A board's web pages: its ranking, and a page for each agent.

They load nothing from other hosts, and show the ranking without JavaScript.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from ..reports.document import Block, Figure, Heading
from ..reports.numbers import p_value
from ..reports.pages import page as render
from ..stats.paired import Difference
from . import verdicts
from .agent_pages import AGENT_FOLDER, agent_pages, cell_pictures
from .charts import Chart
from .index import COVER_FILE, PAPER, Cover, Lead, is_generated
from .lines import is_link, line_of
from .page import TRADE_OFF_HEADING, BoardPage
from .schema import Picture, model_text
from .standings import COMPARED_ROWS, Division, Row
from .submission import inputs_of

_UNRANKED = (
    "These rows have an advantage, such as seeing the true answer, or are incomplete. The note "
    "beside each name says which."
)
_ABLATIONS = "These rows were played under other rules than the board's, and are unranked."


@dataclass(frozen=True)
class Listing:
    """One table of rows on a board's page."""

    heading: str
    explanation: str
    rows: list[Row]
    is_folded: bool = False


class Site:
    """The HTML files of one board."""

    def __init__(self, page: BoardPage) -> None:
        self.page, self.agents = page, agent_pages(page)
        self.lines = {row: line_of(page, row, self.agents) for row in page.standings.all_rows}
        self.divisions = verdicts.shown_divisions(page)

    def files(
        self, sections: Sequence[Block], about: Sequence[Block], submitting: Sequence[Block]
    ) -> dict[str, str | None]:
        """Return each file's text, or None for the page of an agent that has left the board."""
        folder = self.page.folder
        existing = filter(is_generated, folder.path.glob(f"{AGENT_FOLDER}/*.html"))
        files: dict[str, str | None] = {f"{AGENT_FOLDER}/{file.name}": None for file in existing}
        files["index.html"] = self._board_html(sections, about, submitting)
        files[COVER_FILE] = model_text(self._cover()).decode()
        for agent in self.agents.values():
            inputs = inputs_of(folder, agent.rows[0])
            files[agent.file] = self._render("method.html", agent=agent, inputs=inputs)
        return files

    def _render(self, template: str, **values: object) -> str:
        folder = self.page.folder
        return render(
            template,
            __package__,
            page=self.page,
            board=folder.board,
            lines=self.lines,
            examples=folder.methods.examples if folder.example_ids else [],
            successor=quote(folder.board.superseded_by or ""),
            paper=PAPER,
            is_link=is_link,
            **values,
        )

    def _board_html(
        self, sections: Sequence[Block], about: Sequence[Block], submitting: Sequence[Block]
    ) -> str:
        page, columns = self.page, self._columns()
        compared = page.standings.complete_rows[:COMPARED_ROWS]
        return self._render(
            "board.html",
            headlines=[
                (verdicts.headline(page, division), verdicts.lead_details(page, division))
                for division in self.divisions
            ],
            listings=self._listings(),
            columns=columns,
            column_help={name: help for name in columns if (help := page.column_help(name))},
            choices=self._filter_choices(),
            compared=set(compared),
            comparison=self._comparison(compared),
            agents=self.agents.values(),
            trade_off_heading=TRADE_OFF_HEADING,
            sections=[*_chapters(sections)],
            about=[*_chapters(about)],
            submitting=[*_chapters(submitting)],
            is_chart=lambda block: isinstance(block, Chart),
        )

    def _listings(self) -> list[Listing]:
        standings = self.page.standings
        listings = [
            Listing(
                verdicts.HEADINGS[each.name], verdicts.EXPLANATIONS.get(each.name, ""), each.rows
            )
            for each in self.divisions
        ]
        unranked = [row for row in standings.rows if not row.ranked]
        listings.append(Listing("Unranked", _UNRANKED, unranked))
        listings.append(Listing("Under other rules", _ABLATIONS, standings.ablations, True))
        return [listing for listing in listings if listing.rows]

    def _columns(self) -> list[str]:
        """Return the columns after the score that any row fills."""
        is_filled: dict[str, bool] = {}
        for line in self.lines.values():
            for name, text in line.cells.items():
                is_filled[name] = is_filled.get(name, False) or text not in ("", "-")
        return [*filter(is_filled.get, is_filled)]

    def _filter_choices(self) -> dict[str, list[str]]:
        choices: dict[str, set[str]] = {}
        for line in self.lines.values():
            for part in line.parts:
                choices.setdefault(part.role, set()).add(part.text)
        return {
            role: sorted(names, key=lambda name: (name.lower(), name))
            for role, names in choices.items()
            if len(names) > 1
        }

    def _comparison(self, rows: Sequence[Row]) -> dict[str, object]:
        """Return what board.js needs in order to compare the rows that a reader ticks."""
        page, pngs = self.page, dict[str, int]()
        described = [
            {
                "id": self.lines[row].id,
                "label": page.badged_label(row),
                "score": page.score_with_unit(row.score),
                "sketches": [
                    [pngs.setdefault(picture.png, len(pngs)), picture.caption]
                    for picture in self._compared_pictures(row)
                ],
            }
            for row in rows
        ]
        differences = page.standings.differences(len(rows))
        return {
            "rows": described,
            "pngs": [*pngs],
            "pairs": [[*map(self._encode_pair, later)] for later in differences],
            "unit": " points" if page.in_percent else "",
            "phrases": {str(sign): text for sign, text in verdicts.VERDICT_PHRASES.items()},
            "amongMany": verdicts.AMONG_MANY,
        }

    def _compared_pictures(self, row: Row) -> list[Picture]:
        folder, cell = self.page.folder, row.middle_cell
        return cell_pictures(folder, cell, True) or cell_pictures(folder, cell, False)

    def _encode_pair(self, difference: Difference) -> str:
        """Return the difference, its interval, p, and 1 if it is significant."""
        values = difference.value, difference.low, difference.high
        numbers = [self.page.shown(value) for value in values if value is not None]
        if difference.no_verdict:
            return numbers[0]
        return " ".join([*numbers, p_value(difference.p), str(abs(difference.sign))])

    def _cover(self) -> Cover:
        folder, (main, *others) = self.page.folder, self.divisions
        return Cover(
            **dict(self._lead(main)),
            pairs=self._lead(others[0]) if others else None,
            game=folder.game.declaration.name,
            game_summary=folder.game.declaration.summary,
            score_name=self.page.score_name.removesuffix(" (%)"),
            episodes=len(folder.questions.ids),
            pictures=self._cover_pictures(),
            legend=self.page.picture_legend,
        )

    def _lead(self, division: Division) -> Lead:
        best, tests = division.rows[:2], division.tests
        is_tested = len(best) == 2 and not tests.no_verdict
        return Lead(
            ranking=division.name,
            rows=len(division.rows),
            leader=self.page.badged_label(best[0]) if best else "",
            score=self.page.score_with_unit(best[0].score) if best else "",
            is_real=bool(tests.difference(*best).sign) if is_tested else None,
            is_level=len(best) == 2 and best[0].score == best[1].score,
        )

    def _cover_pictures(self) -> list[Picture]:
        """Return two pictures: the first example's input, if any, and the best agent's sketches."""
        best = next((agent for agent in self.agents.values() if agent.strips), None)
        if not best:
            return []
        examples = self.page.folder.methods.examples[:1]
        inputs = [
            Picture(png=example.png, caption=example.title) for example in examples if example.png
        ]
        return [*inputs, *best.strips[-1].pictures][:2]


def _chapters(blocks: Sequence[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Yield each heading with the blocks under it. A figure before any heading uses its caption."""
    heading, content = "", list[Block]()
    for block in blocks:
        if isinstance(block, Heading):
            if content:
                yield heading, content
            heading, content = block.text, []
        else:
            heading = heading or (block.caption if isinstance(block, Figure) else "More")
            content.append(block)
    if content:
        yield heading, content
