"""The hook by which a game adds to its boards, and opening a board with its game's classes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from isqa_bench_registry.games import declared_game

from ..interfaces.capabilities import supports
from ..interfaces.game import AnyGame
from ..interfaces.loading import load_game
from .adapter import EntryAdapter
from .folder import BoardFolder
from .page import BoardPage
from .upgrade import read_board


@dataclass(frozen=True)
class BoardKind:
    """The classes that make a game's boards.

    Attributes:
        adapter: Decides what an entry holds, and which entries are ranked.
        page: Decides the columns and the sections of the generated pages.
    """

    adapter: type[EntryAdapter] = EntryAdapter
    page: type[BoardPage] = BoardPage


class HasBoardKind(Protocol):
    """A game whose boards hold or show more than the default."""

    def board_kind(self) -> BoardKind:
        """Return the game's subclasses. This is called only by `submit` and `leaderboard`."""


def kind_of(game: AnyGame) -> BoardKind:
    return game.board_kind() if supports(game, HasBoardKind) else BoardKind()


def open_board(path: Path) -> BoardFolder:
    """Open a board. If its game is not installed, the error names the package that provides it."""
    board = read_board(path)
    game = load_game(declared_game(board.game, board.package, path).name)
    return BoardFolder(path, board, game, kind_of(game).adapter)


def page_of(folder: BoardFolder) -> BoardPage:
    """Rank a board's entries, and return the content of its pages."""
    return kind_of(folder.game).page(folder)
