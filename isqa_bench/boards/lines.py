"""A row as the web pages show it: its names, its score, and its paper, size and date."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from isqa_bench_registry.seats import kind_at

from ..reports.numbers import number
from .agent_pages import AgentPage
from .folder import BoardFolder
from .page import BoardPage
from .standings import Row
from .submission import row_command

_LINK = re.compile(r"https?://[^\s/\\]+(/\S*)?", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


@dataclass(frozen=True)
class LabelPart:
    """One name in a row's label, with the agent's page if it names an agent."""

    role: str
    text: str
    agent: AgentPage | None


@dataclass(frozen=True)
class Line:
    """One row of a ranking.

    Attributes:
        id: The row's name in a URL, which stays the same as other rows are added.
        bar: Its score as a percentage of the possible range.
        papers: The address of each paper, with the name of the agent that it describes.
        parameters: The number of parameters in the weights of the agents in its label.
    """

    row: Row
    id: str
    position: str
    rank: str
    label: str
    parts: list[LabelPart]
    note: str
    score: str
    interval: str
    bar: str
    cells: dict[str, str]
    papers: dict[str, str]
    parameters: int
    size: str
    date: str
    command: str


def line_of(page: BoardPage, row: Row, agents: Mapping[str, AgentPage]) -> Line:
    team = row.entry.team
    parts = [
        LabelPart(role, text, agents[team[role].key(kind_at(role))] if role in team else None)
        for role, text in page.label_parts(row).items()
    ]
    named = list(dict.fromkeys(part.agent for part in parts if part.agent))
    score, _, interval = page.score_text(row).partition(" ")
    lowest, highest = page.ranking.bounds
    return Line(
        row=row,
        id=row.entry.method_key()[:8],
        position=page.position_text(row),
        rank=page.rank_text(row),
        label=page.label(row),
        parts=parts,
        note=page.note(row),
        score=score,
        interval=interval,
        bar=number(100 * (row.score - lowest) / (highest - lowest), 0) if row.complete else "0",
        cells={name: text for name, text in page.tail_cells(row).items() if name != "evidence"},
        papers={each.about.paper: each.title for each in named[::-1] if is_link(each.about.paper)},
        parameters=sum(agent.about.parameters for agent in named),
        size=_size(named),
        date=_date(page.folder, row),
        command=row_command(page.folder, row),
    )


def is_link(text: str) -> bool:
    """Return whether a submitter's text is one http or https address."""
    return text.isprintable() and bool(_LINK.fullmatch(text))


def _size(agents: Sequence[AgentPage]) -> str:
    """Return a count such as "1.2M", with a plus sign if pretrained models come on top of it."""
    count = sum(agent.about.parameters for agent in agents)
    units = (10**9, "B"), (10**6, "M"), (10**3, "k")
    size, unit = next(((size, unit) for size, unit in units if count >= size), (1, ""))
    text = number(count / size, int(size > 1 and count < 10 * size)) + unit
    return f"{text}+" if any(agent.about.pretrained for agent in agents) else text


def _date(folder: BoardFolder, row: Row) -> str:
    """Return the date of a row's newest entry, or "" if none is recorded."""
    dates = (
        str(cell.entry.provenance.get("date") or folder.methods.dates.get(cell.file))
        for cell in row.cells.values()
    )
    return max(filter(_DATE.fullmatch, dates), default="")
