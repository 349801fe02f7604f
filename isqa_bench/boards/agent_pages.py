"""The content of each agent's page: its description, its rows and its sketches."""

import re
from collections import Counter
from dataclasses import dataclass, field
from textwrap import shorten
from urllib.parse import quote

from isqa_bench_registry.seats import kind_at

from .folder import BoardFolder
from .page import BoardPage
from .schema import About, Agent, Picture, digest_of
from .standings import Cell, Row

AGENT_FOLDER = "methods"


@dataclass(frozen=True)
class Strip:
    """A row's pictures at one position on the axis."""

    heading: str
    pictures: list[Picture]


@dataclass(eq=False)
class AgentPage:
    """The page of one agent, with one version and one set of weights.

    Attributes:
        title: The agent's display name.
        build: Its version and weights, if the board has several under its name.
        rows: The rows in which the agent plays, best first.
        strips: The pictures of `pictured_row`.
        replayed: Whether those pictures come from a replay, and not from the submitter.
    """

    kind: str
    agent: Agent
    title: str
    build: str = ""
    about: About = field(default_factory=About)
    rows: list[Row] = field(default_factory=list)
    pictured_row: Row | None = None
    strips: list[Strip] = field(default_factory=list)
    replayed: bool = False

    @property
    def name(self) -> str:
        return self.agent.name

    @property
    def file(self) -> str:
        """A path inside the board that is safe, and unique on any file system, for any name."""
        name = f"{self.kind}-{self.name}"
        safe = re.sub(r"[^a-z0-9+-]", "-", name.lower())[:60]
        if self.build:
            name = self.agent.key(self.kind)
        suffix = "" if safe == name else f"_{digest_of(name)[:8]}"
        return f"{AGENT_FOLDER}/{safe}{suffix}.html"

    @property
    def href(self) -> str:
        return quote(self.file)

    @property
    def brief(self) -> str:
        """The first sentence of the agent's summary."""
        return shorten(re.split(r"(?<=[a-z)]\.) (?=[A-Z])", self.about.summary)[0], 160)


def agent_pages(page: BoardPage) -> dict[str, AgentPage]:
    """Return the pages by `Agent.key`, in the order of the agents' best rows."""
    pages: dict[str, AgentPage] = {}
    for row in page.standings.all_rows:
        for role, agent in row.entry.team.items():
            kind = kind_at(role)
            new = AgentPage(kind, agent, page.display_name(kind, agent.name))
            if row not in (rows := pages.setdefault(agent.key(kind), new).rows)[-1:]:
                rows.append(row)
    builds = Counter((each.kind, each.name) for each in pages.values())
    for key, each in pages.items():
        if builds[each.kind, each.name] > 1:
            each.build = f"v{each.agent.version} {(each.agent.weights or '')[:8]}".strip()
        each.about = page.folder.methods.players.get(key) or _claimed_about(each, key)
        _choose_pictures(page, each)
    return pages


def cell_pictures(folder: BoardFolder, cell: Cell, replayed: bool) -> list[Picture]:
    """Return an entry's pictures, either from a replay or as they were submitted."""
    if not folder.may_show_pictures(cell.entry):
        return []
    if not replayed:
        return cell.entry.pictures
    taken = folder.methods.pictures.get(cell.file)
    return taken.pictures if taken and taken.digest == folder.digest(cell.file) else []


def _claimed_about(agent: AgentPage, key: str) -> About:
    for entry in (cell.entry for row in agent.rows for cell in row.cells.values()):
        for role, member in entry.team.items():
            if member.key(kind_at(role)) == key and role in entry.about:
                return entry.about[role]
    return About()


def _choose_pictures(page: BoardPage, agent: AgentPage) -> None:
    """Take the best row that has replayed pictures, or else the best that has submitted ones."""
    for replayed in (True, False):
        for row in agent.rows:
            strips = [
                Strip(page.position_heading(position) if page.ranking.axis else "", pictures)
                for position, cell in row.cells.items()
                if (pictures := cell_pictures(page.folder, cell, replayed))
            ]
            if strips:
                agent.pictured_row, agent.strips, agent.replayed = row, strips, replayed
                return
