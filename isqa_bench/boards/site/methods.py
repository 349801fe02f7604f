"""A page for each player of a board: what it is, what it draws, and how to reproduce its rows."""

import re
from dataclasses import dataclass, field
from textwrap import shorten
from typing import TYPE_CHECKING
from urllib.parse import quote

from isqa_bench_registry.seats import kind_at

from ..describing import may_show
from ..schema import About, Picture, digest_of
from ..standings import Row

if TYPE_CHECKING:
    from ..page import BoardPage

FOLDER = "methods"

_LINK = re.compile(r"https?://[^\s/\\]+(/\S*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Strip:
    """A row's pictures at one position on the axis."""

    heading: str
    pictures: list[Picture]


@dataclass(eq=False)
class Method:
    """`rows` are best first. `strips` are those of the row `drawn`, which may be `replayed`."""

    kind: str
    name: str
    about: About = field(default_factory=About)
    rows: list[Row] = field(default_factory=list)
    drawn: Row | None = None
    strips: list[Strip] = field(default_factory=list)
    replayed: bool = False

    @property
    def file(self) -> str:
        """Whatever its name, it is in the folder, and no other's on any file system."""
        name = f"{self.kind}-{self.name}"
        plain = re.sub(r"[^a-z0-9+-]", "-", name.lower())[:60]
        return f"{FOLDER}/{plain}{f'_{digest_of(name)[:8]}' * (plain != name)}.html"

    @property
    def brief(self) -> str:
        """The first sentence of its summary."""
        return shorten(re.split(r"(?<=[a-z)]\.) (?=[A-Z])", self.about.summary)[0], 160)

    @property
    def href(self) -> str:
        return quote(self.file)


def is_link(text: str) -> bool:
    return text.isprintable() and bool(_LINK.fullmatch(text))


def methods_of(page: "BoardPage") -> dict[tuple[str, str], Method]:
    """What the board's keeper recorded of a player comes before what an entry says of it."""
    found: dict[tuple[str, str], Method] = {}
    for row in page.standings.everyone:
        for place, player in row.entry.players.items():
            own = found.setdefault(key := (kind_at(place), player.name), Method(*key))
            own.rows += [row] * (row not in own.rows[-1:])
    for method in found.values():
        method.about = _about(page, method)
        for replayed in (True, False):
            for row in (each for each in method.rows if not method.drawn):
                if strips := _strips(page, row, replayed):
                    method.drawn, method.strips, method.replayed = row, strips, replayed
    return found


def _about(page: "BoardPage", method: Method) -> About:
    recorded, claimed = [], []
    for entry in (cell.entry for row in method.rows for cell in row.cells.values()):
        for place, player in entry.players.items():
            if (kind_at(place), player.name) == (method.kind, method.name):
                recorded.append(page.folder.methods.players.get(player.key(method.kind)))
                claimed.append(entry.about.get(place))
    return next(filter(None, recorded + claimed), About())


def _strips(page: "BoardPage", row: Row, replayed: bool) -> list[Strip]:
    strips, axis = [], page.ranking.axis
    for position, cell in row.cells.items() if may_show(row.entry, page.folder) else ():
        taken, pictures = page.folder.methods.pictures.get(cell.file), cell.entry.pictures
        if replayed:
            current = taken and taken.digest == page.entries[cell.file].digest()
            pictures = taken.pictures if taken and current else []
        if pictures:
            strips.append(Strip(f"{axis} {position}" if axis else "", pictures))
    return strips
