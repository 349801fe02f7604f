"""Leaderboards. The names here are those that a game needs to add to its boards.

class DotsPage(BoardPage):
    def sections(self):
        yield from super().sections()
        yield Heading("Artists")
        yield Table("Ranked artists", [row.names for row in self.standings.ranked])

class Dots(GameSpec):
    def board_kind(self):
        return BoardKind(page=DotsPage)
"""

from ..reports.document import Block, Figure, Heading, Table
from .adapter import EntryAdapter
from .kinds import BoardKind, HasBoardKind
from .page import BoardPage
from .schema import Entry
from .standings import Row

__all__ = [
    "Block",
    "BoardKind",
    "BoardPage",
    "Entry",
    "EntryAdapter",
    "Figure",
    "HasBoardKind",
    "Heading",
    "Row",
    "Table",
]
