"""A board's web pages: its ranking, and a page for each agent.

They load nothing from other hosts, and show the ranking without JavaScript.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from textwrap import shorten
from urllib.parse import quote

from isqa_bench_registry.seats import kind_at

from ..reports.document import Block, Figure, Heading
from ..reports.numbers import number, p_value
from ..reports.pages import page as render
from ..stats.paired import Difference
from .index import COVER_FILE, Cover, is_generated
from .page import TRADE_OFF_HEADING, BoardPage
from .ranking import AMONG_MANY, VERDICT_PHRASES
from .schema import About, Picture, digest_of, model_text
from .standings import Row
from .submission import row_command

_AGENT_FOLDER = "methods"
_COMPARED_ROWS = 150  # the tests of all their pairs take about 200 kB of the page
_LINK = re.compile(r"https?://[^\s/\\]+(/\S*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Strip:
    """A row's pictures at one position on the axis."""

    heading: str
    pictures: list[Picture]


@dataclass(eq=False)
class AgentPage:
    """The content of one agent's page.

    Attributes:
        rows: The rows in which the agent plays, best first.
        strips: The pictures of `pictured_row`.
        replayed: Whether those pictures come from a replay, and not from the submitter.
    """

    kind: str
    name: str
    about: About = field(default_factory=About)
    rows: list[Row] = field(default_factory=list)
    pictured_row: Row | None = None
    strips: list[Strip] = field(default_factory=list)
    replayed: bool = False

    @property
    def file(self) -> str:
        """A path inside the board that is safe, and unique on any file system, for any name."""
        name = f"{self.kind}-{self.name}"
        safe = re.sub(r"[^a-z0-9+-]", "-", name.lower())[:60]
        suffix = "" if safe == name else f"_{digest_of(name)[:8]}"
        return f"{_AGENT_FOLDER}/{safe}{suffix}.html"

    @property
    def href(self) -> str:
        return quote(self.file)

    @property
    def brief(self) -> str:
        """The first sentence of the agent's summary."""
        return shorten(re.split(r"(?<=[a-z)]\.) (?=[A-Z])", self.about.summary)[0], 160)


@dataclass(frozen=True)
class LabelPart:
    """One name in a row's label, with the agent's page if it names an agent."""

    role: str
    text: str
    agent: AgentPage | None


@dataclass(frozen=True)
class Line:
    """A row as the pages show it. `bar` is its score as a percentage of the possible range."""

    row: Row
    rank: str
    label: str
    parts: list[LabelPart]
    note: str
    score: str
    interval: str
    bar: str
    cells: dict[str, str]
    command: str


class Site:
    """The HTML files of one board."""

    def __init__(self, page: BoardPage) -> None:
        self.page, self.agents = page, _agent_pages(page)
        self.lines = {row: self._line(row) for row in page.standings.all_rows}

    def files(self, sections: Sequence[Block], closing: Sequence[Block]) -> dict[str, str | None]:
        """Return each file's text, or None for the page of an agent that has left the board."""
        existing = filter(is_generated, self.page.folder.path.glob(f"{_AGENT_FOLDER}/*.html"))
        files: dict[str, str | None] = {f"{_AGENT_FOLDER}/{file.name}": None for file in existing}
        files["index.html"] = self._board_html(sections, closing)
        files[COVER_FILE] = model_text(self._cover()).decode()
        examples = self.page.folder.methods.examples
        for agent in self.agents.values():
            html = self._render("method.html", agent=agent, is_link=_is_link, examples=examples)
            files[agent.file] = html
        return files

    def _render(self, template: str, **values: object) -> str:
        shared = {"page": self.page, "board": self.page.folder.board, "lines": self.lines}
        return render(template, __package__, **shared, **values)

    def _board_html(self, sections: Sequence[Block], closing: Sequence[Block]) -> str:
        page, columns = self.page, self._columns()
        differences = page.standings.differences(_COMPARED_ROWS)
        return self._render(
            "board.html",
            groups=self._row_groups(),
            columns=columns,
            column_help={name: help for name in columns if (help := page.column_help(name))},
            choices=self._filter_choices(),
            compared=page.standings.complete_rows[:_COMPARED_ROWS],
            pairs=[[*map(self._encode_pair, later)] for later in differences],
            verdict_phrases=VERDICT_PHRASES,
            among_many=AMONG_MANY,
            agents=self.agents.values(),
            trade_off_heading=TRADE_OFF_HEADING,
            sections=[*_chapters(sections)],
            closing=[*_chapters(closing)],
        )

    def _row_groups(self) -> dict[str, list[Row]]:
        standings = self.page.standings
        controls = "Controls: baselines, and teams with an ability taken away"
        groups = {
            "": [row for row in standings.ranked if not row.is_control],
            controls: [row for row in standings.ranked if row.is_control],
            "Unranked": [row for row in standings.rows if not row.ranked],
        }
        return {heading: rows for heading, rows in groups.items() if rows}

    def _columns(self) -> list[str]:
        """Return the columns after the score that any row fills, with the evidence last."""
        is_filled: dict[str, bool] = {}
        for row in self.page.standings.rows:
            for name, text in self.lines[row].cells.items():
                is_filled[name] = is_filled.get(name, False) or text not in ("", "-")
        return sorted(filter(is_filled.get, is_filled), key=lambda name: name == "evidence")

    def _filter_choices(self) -> dict[str, list[str]]:
        choices: dict[str, set[str]] = {}
        for row in self.page.standings.rows:
            for part in self.lines[row].parts:
                choices.setdefault(part.role, set()).add(part.text)
        return {role: sorted(names) for role, names in choices.items() if len(names) > 1}

    def _encode_pair(self, difference: Difference) -> str:
        """Return what board.js reads: the difference, its interval, p, and 1 if significant."""
        values = difference.value, difference.low, difference.high
        numbers = [number(value, self.page.decimals) for value in values if value is not None]
        if difference.no_verdict:
            return numbers[0]
        return " ".join([*numbers, p_value(difference.p), str(abs(difference.sign))])

    def _line(self, row: Row) -> Line:
        page, team, parts = self.page, row.entry.team, []
        for role, text in page.label_parts(row).items():
            agent = self.agents[kind_at(role), team[role].name] if role in team else None
            parts.append(LabelPart(role, text, agent))
        score, _, interval = page.score_text(row).partition(" ")
        lowest, highest = page.ranking.bounds
        return Line(
            row=row,
            rank=page.rank_text(row),
            label=page.label(row),
            parts=parts,
            note=page.note(row),
            score=score,
            interval=interval,
            bar=number(100 * (row.score - lowest) / (highest - lowest), 0) if row.complete else "0",
            cells=page.tail_cells(row),
            command=row_command(page.folder, row),
        )

    def _cover(self) -> Cover:
        page, best, tests = self.page, self.page.standings.ranked[:2], self.page.standings.ranks
        is_tested = len(best) == 2 and not tests.no_verdict
        return Cover(
            game=page.folder.game.declaration.name,
            game_summary=page.folder.game.declaration.summary,
            leader=page.badged_label(best[0]) if best else "",
            score=" ".join(page.named_score(best[0])) if best else "",
            is_real=bool(tests.difference(*best).sign) if is_tested else None,
            is_level=len(best) == 2 and best[0].score == best[1].score,
            pictures=self._cover_pictures(),
            legend=page.picture_legend,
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


def _agent_pages(page: BoardPage) -> dict[tuple[str, str], AgentPage]:
    """Return the pages by each agent's kind and name, in the order of the agents' best rows."""
    agents: dict[tuple[str, str], AgentPage] = {}
    for row in page.standings.all_rows:
        team = row.entry.team.items()
        for key in dict.fromkeys((kind_at(role), agent.name) for role, agent in team):
            agents.setdefault(key, AgentPage(*key)).rows.append(row)
    for agent in agents.values():
        agent.about = _about(page, agent)
        _choose_pictures(page, agent)
    return agents


def _about(page: BoardPage, agent: AgentPage) -> About:
    """Return what the board's maintainer recorded about an agent, or else what an entry claims."""
    claimed = None
    for entry in (cell.entry for row in agent.rows for cell in row.cells.values()):
        for role, member in entry.team.items():
            if (kind_at(role), member.name) == (agent.kind, agent.name):
                if recorded := page.folder.methods.players.get(member.key(agent.kind)):
                    return recorded
                claimed = claimed or entry.about.get(role)
    return claimed or About()


def _choose_pictures(page: BoardPage, agent: AgentPage) -> None:
    """Take the best row that has replayed pictures, or else the best that has submitted ones."""
    for replayed in (True, False):
        for row in agent.rows:
            if strips := _strips(page, row, replayed):
                agent.pictured_row, agent.strips, agent.replayed = row, strips, replayed
                return


def _strips(page: BoardPage, row: Row, replayed: bool) -> list[Strip]:
    folder, axis, strips = page.folder, page.ranking.axis, []
    if not folder.may_show_pictures(row.entry):
        return []
    for position, cell in row.cells.items():
        pictures = cell.entry.pictures
        if replayed:
            taken = folder.methods.pictures.get(cell.file)
            pictures = taken.pictures if taken and taken.digest == folder.digest(cell.file) else []
        if pictures:
            strips.append(Strip(f"{axis} {position}" if axis else "", pictures))
    return strips


def _is_link(text: str) -> bool:
    return text.isprintable() and bool(_LINK.fullmatch(text))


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
